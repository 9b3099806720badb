"""The work of each command. The command line and the Python API are thin callers of these."""
