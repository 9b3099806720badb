"""IBM models 1 and 2 (Brown et al., 1993) as features."""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Doubles
from ..ragged import DIRECTIONS, Pairs
from ..tensors import Tensors
from ..vocabulary import Vocabularies
from .aligner import Aligner
from .base import PairModel


class Ibm(PairModel):
    """log p(hypothesis | source) and log p(source | hypothesis), by model 1 and then by model 2."""

    width = 4

    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        self._aligners = (
            Aligner.load(tensors.part("model1"), vocabularies, diagonal=False),
            Aligner.load(tensors.part("aligner"), vocabularies),
        )

    def scores(self, pairs: Pairs) -> Doubles:
        return np.column_stack(
            [
                aligner.align(pairs, direction).log_probabilities
                for aligner in self._aligners
                for direction in DIRECTIONS
            ]
        )
