"""BLEU: BLEU+1 for a sentence, unsmoothed for a corpus."""

from __future__ import annotations

from .._kernels import bleu, formula
from .._support.arrays import Floats
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from .base import Metric


class Bleu(Metric):
    """The statistics are both lengths, the matches of orders 1 to 4, and the n-gram counts."""

    name = "bleu"
    label = "BLEU"
    width = 10
    sentence_formula = formula.BLEU_PLUS_ONE
    corpus_formula = formula.BLEU
    lengths = (0, 1)

    def __init__(self, tokenizer: Tokenizer, reference_length: str = "closest") -> None:
        super().__init__(tokenizer)
        self.reference_length = reference_length

    @staticmethod
    def usual_tokenizer(suitable: str) -> str:
        return suitable

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return bleu.statistics(hyps, refs, self.reference_length)


class MosesBleu(Bleu):
    """Moses' BLEU+1, which smooths unigrams too."""

    name = "bleu-moses"
    sentence_formula = formula.BLEU_MOSES
