"""Six general checks that stop wrong input from giving a wrong result; docs/input.md explains them.

Each is written once, serves every command and the Python API, and has one override.
"""
