"""Numbers that the user supplies, one per hypothesis; the corpus value is their mean."""

from __future__ import annotations

from .._kernels import formula
from ..arrays import Floats
from ..errors import InputError
from ..texts import Groups
from .base import Metric


class Gain(Metric):
    """The statistics are the target and 1."""

    name = "gain"
    label = "target"
    width = 2
    sentence_formula = corpus_formula = formula.MEAN

    def statistics(self, hyps: Groups, refs: Groups) -> Floats:
        raise InputError(f"--metric {self.name} needs one number per hypothesis: give --targets")

    @property
    def signature(self) -> str:
        return self.name


class Cost(Gain):
    name = "cost"
    sign = -1
