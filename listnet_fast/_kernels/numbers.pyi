from typing import Any

from .._support.arrays import Bytes, Doubles, Ints
from .._support.texts import Texts

def whole_numbers(texts: Texts) -> Ints:
    """The value of each text that is a run of at most 18 digits, and -1 for the others."""

def line_numbers(data: bytes | Bytes) -> Doubles:
    """The number on each line, or NaN. `data` ends in a line feed and `SLACK` spare bytes."""

def table_of(columns: list[list[Any]], rows: int) -> tuple[Doubles, tuple[int, ...]]:
    """Python's numbers side by side, and the width of each of the `columns`.

    An item is a number, a list of them, or None, which becomes minus infinity. For NaN or anything
    else, a ValueError holds the position of the column.
    """

def decimal_lines(values: Doubles) -> Bytes:
    """One line per value, with six decimals."""
