from .._support.arrays import Doubles, Ints
from ..lists.shard import Shard

def moments(
    shard: Shard, weights: Doubles, inverse_temperature: float = 0, covariance: bool = False
) -> Doubles:
    """Sums over lists under p = softmax(weights . x + inverse_temperature * gain), in one array.

    They are the log-sum-exp, the mean of every feature and, on request, the lower triangle of the
    dense features' covariance in a square matrix.
    """

def best_rows(shard: Shard, weights: Doubles | None = None) -> Ints:
    """The row of each list with the highest score or, without weights, with the highest gain."""

def variances(shard: Shard) -> Doubles:
    """The variance within each list of every stored dense column and, last, of the gain."""

def single_feature_changes(shard: Shard, weights: Doubles, slopes: Doubles) -> Doubles:
    """What choosing by one dense column changes against choosing by `weights`.

    Row 2 f is for the highest value of column f, and row 2 f + 1 for the lowest. It holds the sums
    over lists of the change in each statistic and, last, of (slopes . change)^2.
    """
