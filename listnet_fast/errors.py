"""The errors that users are meant to read."""


class ListnetError(Exception):
    """A failure whose message names the cause; the command line prints it without a traceback."""


class InputError(ListnetError, ValueError):
    """A file, array or option that cannot be used."""


def at(name: str, line: int, cause: str) -> InputError:
    """The error for one line of a file."""
    return InputError(f"{name}:{line}: {cause}")


def quoted(text: bytes | str) -> str:
    """Input as it may appear in a message: short, and with control characters spelled out."""
    text = text if isinstance(text, str) else text[:200].decode(errors="replace")
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:40])
    return f'"{shown}{"..." * (len(text) > 40)}"'
