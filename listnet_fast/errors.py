"""The errors that users are meant to read."""


class ListnetError(Exception):
    """A failure whose message names the cause; the command line prints it without a traceback."""


class InputError(ListnetError, ValueError):
    """A file, array or option that cannot be used."""


def at(name: str, line: int, cause: str) -> InputError:
    """The error for one line of a file."""
    return InputError(f"{name}:{line}: {cause}")
