from .._support.arrays import Doubles
from ..lists.shard import Shard

def expected_stats(shard: Shard, weights: Doubles, sentence: bool = False) -> Doubles:
    """The sum over lists of the metric's statistics, as expected under softmax(weights . x).

    With `sentence` the only statistic is the sentence-level gain.
    """

def expected_gradient(
    shard: Shard, weights: Doubles, slopes: Doubles, sentence: bool = False
) -> Doubles:
    """The gradient of slopes . expected_stats in the weights."""
