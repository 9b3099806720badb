"""The message for an extra that is not installed."""

from __future__ import annotations

from importlib.util import find_spec

from ...errors import ListnetError


def require(extra: str, what: str, *modules: str) -> None:
    """Checks for the modules without importing them, which may take seconds."""
    for module in modules:
        if find_spec(module) is None:
            raise ListnetError(
                f"{what} needs {module}: run pip install '.[{extra}]' in the checkout"
            )
