from .._support.arrays import Doubles, Floats
from .._support.texts import TextLists

UTILITIES: dict[str, int]

def chrf_statistics(hyps: TextLists, refs: TextLists, plus: bool) -> Floats:
    """One column per hypothesis: 18 statistics, or with `plus` 24."""

def aggregate_statistics(hyps: TextLists, utility: str, weights: Doubles) -> Doubles:
    """Per row of weights, the metric's statistics against each list's mean n-gram counts."""

def pairwise_values(hyps: TextLists, utility: str, weights: Doubles) -> Doubles:
    """Per row of weights, each hypothesis' mean score against the hypotheses of its list."""
