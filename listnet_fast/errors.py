"""The errors and notes that users are meant to read."""

import sys
import warnings


class ListnetError(Exception):
    """A failure whose message names the cause; the command line prints it without a traceback."""


class InputError(ListnetError, ValueError):
    """A file, array or option that cannot be used."""


class OptionError(InputError):
    """An option that is wrong whatever the input; the command line then exits with status 2."""


class FieldsError(InputError):
    """A table whose columns need naming. The message ends in fields that seem to suit them.

    Attributes:
        cause: The message without those fields.
        table: The table's name.
        fields: Each as "ROLE=COLUMN", with those that were given.
        features: The columns of numbers, by the name that each would have as a feature.
    """

    cause: str
    table: str
    fields: tuple[str, ...]
    features: dict[str, str]


class InputWarning(UserWarning):
    """Something about the input that was handled, and that its owner should know of."""


def note(message: str) -> None:
    """Tells the user: as a line on standard error in a command, and as a warning in Python."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1  # the warning points at the user's own call
    warnings.warn(message, InputWarning, stacklevel=level)


def at(name: str, line: int, cause: str) -> InputError:
    """The error for one line of a file."""
    return InputError(f"{name}:{line}: {cause}")


def quoted(text: bytes | str) -> str:
    """Input as it may appear in a message: short, and with control characters spelled out."""
    text = text if isinstance(text, str) else text[:200].decode(errors="replace")
    ending = "..." if len(text) > 40 else ""
    return f'"{printable(text[:40])}{ending}"'


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(count: int, singular: str, plural: str = "") -> str:
    """Such as "1 list" and "2,000 lists"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
