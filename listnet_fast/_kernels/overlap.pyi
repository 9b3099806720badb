from ..arrays import Doubles, Floats
from ..texts import Groups

UTILITIES: dict[str, int]

def chrf_statistics(hyps: Groups, refs: Groups, plus: bool) -> Floats:
    """One column per hypothesis: 18 statistics, or with `plus` 24."""

def aggregate_statistics(hyps: Groups, utility: str, weights: Doubles) -> Doubles:
    """Per row of weights, the metric's statistics against each list's mean n-gram counts."""

def pairwise_values(hyps: Groups, utility: str, weights: Doubles) -> Doubles:
    """Per row of weights, each hypothesis' mean score against the hypotheses of its list."""
