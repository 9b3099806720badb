from .._support.arrays import Codes, Doubles, Floats, Ints
from ..lists.shard import Shard

def occurrences(shard: Shard) -> tuple[Ints, Codes, Doubles, Doubles]:
    """How many distinct sparse features each list has, and three things about each in turn.

    They are its number, the share of the list's rows that have it, and the covariance of having it
    with the gain.
    """

def own_scores(shard: Shard, offsets: Ints, features: Codes, weights: Floats) -> Floats:
    """The (columns, rows) of sparse scores, each under the weights of its own list.

    `weights` has a row for each of the `occurrences`, and a column for each score.
    """
