from .._support.arrays import Doubles, Flags, Floats, Ints
from ..formats.batch import Sparse

FILLER: float

def usable_rows(
    dense: Doubles, bounds: Ints, has_total: bool, weighted: Flags | None = None
) -> Flags:
    """The rows with no infinite value in a `weighted` column, and no filler as their total.

    A column that is infinite in all of a list's rows tells none of them apart, and is set to 0.
    """

def centres(dense: Doubles, bounds: Ints, usable: Flags) -> tuple[Doubles, Doubles, Doubles]:
    """Each list's value of least magnitude in each column; the lowest and highest by column.

    Subtracting the former removes a large offset and loses nothing.
    """

def pack(
    dense: Doubles,
    bounds: Ints,
    usable: Flags,
    centres: Doubles,
    stats: Floats,
    gains: Doubles,
    columns: Ints,
) -> tuple[Floats, Floats, Floats, Ints, Ints]:
    """A shard's dense columns, statistics and gain, its list bounds, and the rows that were kept.

    Row j takes column `columns[j]` of `stats` and `gains`.
    """

def dense_scores(dense: Doubles, weights: Doubles, usable: Flags) -> Doubles:
    """dense @ weights, summed in one order so that equal rows tie exactly.

    It is minus infinity for a row that is not usable.
    """

def add_sparse_scores(sparse: Sparse, weights: Doubles, scores: Doubles) -> None:
    """Adds sparse @ weights to the scores."""

def first_highest(scores: Doubles, bounds: Ints) -> Ints:
    """The row of each list's highest score, the earliest on a tie."""
