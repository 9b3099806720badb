from typing import TypeAlias

from .._support.arrays import Codes, Doubles, Ints
from .._support.texts import Texts

_Terms: TypeAlias = tuple[Ints, Codes, int]

def terms_of(words: Texts) -> _Terms:
    """The offsets and numbers of the texts' terms, and a bound on those numbers.

    Each word is followed by the bigram that ends in it, which is 0 for the first word.
    """

def resemblances(terms: _Terms, references: int, pairs: Ints) -> Doubles:
    """How much each text after the first `references` resembles those in its row of `pairs`.

    That is 2 |A & B| / (|A| + |B|) for their sets of terms, in which a term that d of the n
    references have counts log((n + 1) / d).
    """

def hashes(texts: Texts) -> Ints:
    """64 bits for each text. Model files hold them, so they must never change."""
