"""Edits per 100 words or characters of the reference."""

from __future__ import annotations

import numpy as np

from .._kernels import edits, formula
from .._support.arrays import Doubles, Floats
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from ..errors import InputError, quoted
from .base import Metric

MAX_CER_CHARACTERS = 150_000  # the time grows with the product of two lengths


class ErrorRate(Metric):
    """The statistics are the fewest edits to any reference, the hypothesis' length, the
    references' mean length, and what single precision lost of that mean."""

    width = 4
    sign = -1
    sentence_formula = corpus_formula = formula.ERROR_RATE
    lengths = (1, 2)

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        return edits.statistics(hyps, refs, self.name)[: self.width]


class WordErrorRate(ErrorRate):
    @staticmethod
    def usual_tokenizer(suitable: str) -> str:
        """In a script without spaces, a whole sentence would otherwise be one word."""
        return "none" if suitable == "13a" else suitable


class Wer(WordErrorRate):
    """The deletions and the insertions among the edits follow as two more statistics."""

    name = "wer"
    label = "WER"
    width = 6

    def details(self, sums: Doubles) -> dict[str, int]:
        errors, deletions, insertions = (round(sums[k]) for k in (0, 4, 5))
        return {
            "substitutions": errors - deletions - insertions,
            "deletions": deletions,
            "insertions": insertions,
        }


class Cer(ErrorRate):
    """The one space between two words is a character."""

    name = "cer"
    label = "CER"

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        for texts in (hyps.texts, refs.texts):
            for long in np.flatnonzero(np.diff(texts.offsets) > MAX_CER_CHARACTERS).tolist():
                if len(texts[long]) - 1 > MAX_CER_CHARACTERS:  # a space follows the last word
                    raise InputError(
                        f"the text {quoted(texts[long])} is past CER's limit of "
                        f"{MAX_CER_CHARACTERS:,} characters; score it in parts, or by WER"
                    )
        return super().statistics(hyps, refs)


class Ter(WordErrorRate):
    """Moving a span of words is one edit (Snover et al., 2006). Case never counts."""

    name = "ter"
    label = "TER"

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer._replace(lowercase=True))
