from .._support.arrays import Bytes, Doubles, Ints
from .._support.texts import Texts

def whole_numbers(texts: Texts) -> Ints:
    """The value of each text that is a run of at most 18 digits, and -1 for the others."""

def line_numbers(data: bytes | Bytes) -> Doubles:
    """The number on each line, or NaN. `data` ends in a line feed and `SLACK` spare bytes."""

def decimal_lines(values: Doubles) -> Bytes:
    """One line per value, with six decimals. The values are not negative."""
