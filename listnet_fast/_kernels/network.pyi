from ..arrays import Doubles, Ints
from ..lists.shard import Shard
from ..objectives.network import Network

def best_rows(shard: Shard, weights: Doubles, network: Network) -> Ints:
    """The row of each list with the highest score; `weights` are those of the linear part."""

def cross_entropy(shard: Shard, weights: Doubles, network: Network, sharpness: float) -> Doubles:
    """The summed loss, then its gradient in the linear, hidden, bias and output weights.

    The first two of these are on the scaled values.
    """
