"""chrF (Popović, 2015) and chrF++ (Popović, 2017), with sacreBLEU's defaults."""

from __future__ import annotations

from .._kernels import formula, overlap
from .._support.arrays import Floats
from .._support.texts import TextLists
from .base import Metric


class Chrf(Metric):
    """Per character order 1 to 6: the hypothesis' n-grams, the reference's, and the matches."""

    name = "chrf"
    label = "chrF"
    width = 18
    sentence_formula = corpus_formula = formula.CHRF
    lengths = (0, 1)

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return overlap.chrf_statistics(hyps, refs, plus=False)


class ChrfPlusPlus(Chrf):
    """The same three statistics follow for words and for word pairs."""

    name = "chrf++"
    label = "chrF++"
    width = 24

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return overlap.chrf_statistics(hyps, refs, plus=True)
