from typing import NamedTuple

from .._support.arrays import Doubles, Floats

class Term(NamedTuple):
    """offset + weight * (a value of this kind, from `width` statistics at `start`; 0 is all)."""

    kind: int
    start: int = 0
    width: int = 0
    weight: float = 1.0
    offset: float = 0.0
    beta: float = 1.0  # of an F-measure

Formula = tuple[Term, ...]  # their sum

MAX_STATISTICS: int
BLEU: Formula
BLEU_PLUS_ONE: Formula
BLEU_MOSES: Formula
MEAN: Formula
CHRF: Formula
ERROR_RATE: Formula

def f_measure_of(beta: float) -> Formula:
    """For the statistics: the correct edits, the proposed ones, and the gold ones."""

def values(formula: Formula, stats: Floats | Doubles) -> Doubles:
    """The formula's value for each column of statistics."""
