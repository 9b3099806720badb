"""Numbers that the user supplies, one per hypothesis; the corpus value is their mean."""

from __future__ import annotations

import numpy as np

from .._kernels import formula
from .._support.arrays import Doubles, Floats
from .._support.texts import TextLists
from ..errors import InputError
from .base import Metric

_LARGEST = 1e30


class Gain(Metric):
    """The statistics are the target and 1."""

    name = "gain"
    label = "target"
    width = 2
    from_targets = True
    sentence_formula = corpus_formula = formula.MEAN

    @staticmethod
    def of(targets: Doubles) -> Floats:
        if np.abs(targets).max(initial=0) > _LARGEST:
            raise InputError(f"a target is larger than {_LARGEST:g}, which is the limit")
        return np.stack([targets, np.ones_like(targets)], dtype=np.float32)

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        raise InputError(f"--metric {self.name} needs one number per hypothesis: give --targets")

    @property
    def signature(self) -> str:
        return self.name


class Cost(Gain):
    name = "cost"
    sign = -1
