from .._support.arrays import Doubles, Flags, Floats
from ..features.corpus.models.maxent import Examples

def scores(examples: Examples, weights: Floats) -> Doubles:
    """Each candidate's log-probability if they are exclusive, and otherwise its log-odds."""

def descend(
    examples: Examples,
    truths: Flags,
    importances: Doubles,
    weights: Floats,
    squares: Floats,
    rate: float,
    l2: float,
) -> None:
    """One step of Adagrad on the log loss of each example in turn.

    `truths` and `importances` are by candidate. `squares` holds each weight's summed squared
    gradients, and must start above 0. `l2` acts on the weights that a step touches.
    """
