from typing import TypeAlias

from ..arrays import Codes, Floats, Ints
from ..formats.batch import Sparse
from ..texts import Groups
from .names import Names

_Rows: TypeAlias = tuple[Ints, Codes, Floats]

KINDS: dict[str, int]

def count(
    words: Groups, name: str, names: Names, varying: bool = True, sources: Groups | None = None
) -> _Rows:
    """The indptr, indices and counts of each text's terms; src_c/terms.h explains them."""

def extended(block: Sparse, further: _Rows, rows: Ints) -> _Rows:
    """Each row j of `block`, followed by the entries of row `rows[j]` of `further`."""
