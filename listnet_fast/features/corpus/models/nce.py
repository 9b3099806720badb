"""Networks whose raw outputs stand for log-probabilities, with the normaliser taken as 1."""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Codes, Doubles, Floats
from ..tensors import Tensors
from .network import NetworkPair, Output


class Nce(NetworkPair):
    def output_layer(self, tensors: Tensors, units: int, words: int) -> Output:
        weights = tensors.floats("output_weights", words, units)
        biases = tensors.floats("output_biases", words)

        def raw_scores(hidden: Floats, predicted: Codes) -> Doubles:
            # s(w) = v_w . h + c_w, without BLAS, whose order of addition depends on the batch
            scores: Floats = (weights[predicted] * hidden).sum(axis=1) + biases[predicted]
            return scores.astype(np.float64)

        return raw_scores
