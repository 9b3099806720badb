"""Speed, measured side by side. Run `python -m bench --help`."""
