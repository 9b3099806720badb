from .._support.arrays import Doubles, Ints
from ..lists.shard import Shard
from ..scorers.mlp import Network

def network_choices(shard: Shard, weights: Doubles, network: Network) -> Ints:
    """The row of each list with the highest score; `weights` are those of the linear part."""

def network_loss(
    shard: Shard, weights: Doubles, network: Network, inverse_temperature: float
) -> Doubles:
    """The summed loss, then its gradient in the linear, hidden, bias and output weights.

    The first two of these are on the scaled values.
    """
