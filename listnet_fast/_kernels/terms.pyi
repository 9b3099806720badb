from typing import TypeAlias

from .._support.arrays import Codes, Doubles, Floats, Ints
from .._support.texts import TextLists
from ..formats.batch import Sparse
from .names import Names

_Rows: TypeAlias = tuple[Ints, Codes, Floats]

KINDS: dict[str, int]

def count(
    words: TextLists,
    name: str,
    names: Names,
    varying: bool = True,
    sources: TextLists | None = None,
) -> _Rows:
    """The indptr, indices and counts of each text's terms; src_c/terms.h explains them."""

def agreement(counts: _Rows, bounds: Ints, votes: Doubles) -> Doubles:
    """The (texts, 3) values of `features.terms.Agreement`. A text counts `votes` times."""

def renumbered(indices: Codes, numbers: Codes) -> Codes:
    """numbers[indices], without the wider copy of the indices that NumPy would make."""

def extended(block: Sparse, further: _Rows, rows: Ints) -> _Rows:
    """Each row j of `block`, followed by the entries of row `rows[j]` of `further`."""
