"""`pairs` numbers word pairs by the key `source << 32 | target`, with 0 for the null word. The
tables `probabilities` and `counts` are by those numbers; their item 0 is for pairs without one.
`backward` says that the given sentences are the targets, and `diagonal` chooses model 2.
"""

from .._support.arrays import Codes, Doubles, Floats, Ints
from ..features.corpus.ragged import Ragged
from .numbering import Numbering

def cells(pairs: Numbering, sources: Ragged, targets: Ragged, add: bool) -> Codes:
    """For each sentence pair, the numbers in its grid of (m + 1) target by (n + 1) source words."""

def add_counts(
    numbers: Codes,
    givens: Ragged,
    predictions: Ragged,
    backward: bool,
    diagonal: bool,
    probabilities: Floats,
    counts: Ints,
) -> None:
    """The expectation step, on the `cells` of these sentences."""

def normalise(counts: Ints, given_words: Codes, words: int) -> Floats:
    """The maximisation step. `given_words` has an item below `words` for each pair."""

def align(
    pairs: Numbering,
    givens: Ragged,
    predictions: Ragged,
    backward: bool,
    diagonal: bool,
    probabilities: Floats,
    unigram: Doubles,
    smoothing: float,
) -> tuple[Doubles, Codes]:
    """Each sentence's log-probability, and each word's likeliest partner; -1 is the null word.

    The share `smoothing` of each word's probability comes from `unigram`.
    """
