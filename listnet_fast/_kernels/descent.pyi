from .._support.arrays import Doubles, Ints
from ..lists.shard import Shard

def cross_entropy(
    shard: Shard, weights: Doubles, inverse_temperature: float, score_range: float = 0
) -> Doubles:
    """The loss against softmax(inverse_temperature * gain), then its gradient, summed over lists.

    A positive `score_range` maps each list's scores to [-score_range, score_range] first.
    """

class Descent:
    """The state of stochastic gradient descent on `cross_entropy`."""

    def __init__(
        self,
        shard: Shard,
        weights: Doubles,
        frozen: Ints,
        inverse_temperature: float,
        score_range: float = 0,
    ) -> None: ...
    def weights(self) -> Doubles: ...
    def run(self, batches: Ints, rates: Doubles, l2: float) -> None:
        """Takes one step, against the mean gradient, for each row of list numbers."""
