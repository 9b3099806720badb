"""What a metric is: additive statistics per hypothesis, a formula over their sum, a direction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from .._kernels import formula
from .._support.arrays import Doubles, Floats
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer


class Metric(ABC):
    """Tuners see only a metric's statistics, one column per hypothesis, and never text."""

    name: str  # as typed after --metric
    label: str  # as printed in reports
    width: int  # the number of statistics
    sign: ClassVar[int] = 1  # 1 if higher is better, -1 if lower is
    from_targets: ClassVar[bool] = False  # whether it is the user's own number, on any scale
    sentence_formula: formula.Formula
    corpus_formula: formula.Formula
    # The statistics that hold the hypothesis and the reference length, where there are such.
    lengths: tuple[int, int] | None = None

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    @staticmethod
    def usual_tokenizer(suitable: str) -> str:
        """The one used unless another is asked for, given the one that suits the script."""
        return "none"

    @abstractmethod
    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        """The (width, hypotheses) statistics of texts that `self.tokenizer` has split."""

    def sentence(self, stats: Floats | Doubles) -> Doubles:
        """The sentence-level value of each column."""
        return formula.values(
            self.sentence_formula, stats if stats.flags.c_contiguous else stats.copy()
        )

    def corpora(self, sums: Doubles) -> Doubles:
        """The corpus-level value of each column of summed statistics."""
        return formula.values(self.corpus_formula, np.ascontiguousarray(sums))

    def corpus(self, sums: Doubles) -> float:
        return float(self.corpora(sums[:, None])[0])

    def length_ratio(self, sums: Doubles) -> float | None:
        if self.lengths is None or not sums[self.lengths[1]]:
            return None
        return float(sums[self.lengths[0]] / sums[self.lengths[1]])

    def details(self, sums: Doubles) -> dict[str, int]:
        """Counts that explain the corpus value, by name, where a metric has such."""
        return {}

    @property
    def signature(self) -> str:
        case = "lc" if self.tokenizer.ignores_case else "mixed"
        signature = f"{self.name}|case:{case}|tok:{self.tokenizer.name}"
        norm = self.tokenizer.text_norm
        return signature if norm == "none" else f"{signature}|norm:{norm}"
