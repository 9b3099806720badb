from .._support.arrays import Codes, Doubles
from ..lists.shard import Shard

def sample(shard: Shard, least: float, seed: int) -> Codes:
    """By list, of 5,000 random pairs the 50 whose gains differ most, and by at least `least`.

    A pair is the places in its list of the better and the worse row; unused ones are (0, 0).
    """

def logistic(shard: Shard, weights: Doubles, pairs: Codes) -> Doubles:
    """The summed loss, a pair counting a fiftieth, then its gradient. `pairs` is by list id."""
