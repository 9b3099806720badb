from .._support.arrays import Doubles, Flags, Floats, Ints

def screen(dense: Doubles, bounds: Ints, usable: Flags) -> tuple[Doubles, Doubles, Doubles]:
    """Clears `usable` for rows with an infinite value or a filler.

    Returns each list's centre in each column, and the lowest and highest usable value by column.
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

def dense_scores(dense: Doubles, weights: Doubles) -> Doubles:
    """dense @ weights, summed in one order so that equal rows tie exactly."""

def first_highest(scores: Doubles, bounds: Ints) -> Ints:
    """The row of each list's highest score, the earliest on a tie."""
