from typing import TypeAlias

from .._support.arrays import Doubles, Floats, Ints
from .._support.texts import Texts

# Each item's number among the distinct ones, where each of those first stands, and their bounds.
_Distinct: TypeAlias = tuple[Ints, Ints, Ints]

def distinct_texts(texts: Texts, bounds: Ints) -> _Distinct:
    """Numbers the distinct texts of each list, in order of first appearance."""

def distinct_rows(
    table: Floats | Doubles, bounds: Ints, kinds: Ints | None = None, width: int | None = None
) -> _Distinct:
    """The same for rows, which are equal if their `kinds` and first `width` values' bits are."""
