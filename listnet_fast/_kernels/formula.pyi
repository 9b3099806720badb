from .._support.arrays import Doubles, Floats

BLEU: int
BLEU_PLUS_ONE: int
BLEU_MOSES: int
MEAN: int
CHRF: int
ERROR_RATE: int

def values(formula: int, stats: Floats | Doubles) -> Doubles:
    """The formula's value for each column of statistics."""
