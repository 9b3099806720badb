"""What the two word lexicons share. _kernels/maxent.pyx has the formula."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._support.arrays import Codes, Doubles, Floats
from ..ragged import Ragged
from ..tensors import ANY, Tensors

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


class Examples(NamedTuple):
    features: Ragged  # a row of hashes for each example
    candidates: Ragged  # a row for each example
    priors: Doubles  # by candidate: its score if all weights are 0
    exclusive: bool  # whether exactly one candidate of each example is true


def hashed(template: int, *words: Codes) -> Codes:
    """31 bits for each feature, which is a template filled with one word of each array."""
    state = np.full(len(words[0]), template + 1, np.uint64) * _GOLDEN
    for word in words:
        state = (state ^ state >> np.uint64(29) ^ word.astype(np.uint64)) * _GOLDEN
    return (state >> np.uint64(33)).astype(np.int32)


def load_weights(tensors: Tensors) -> Floats:
    weights = tensors.floats("weights", ANY, stored=np.float16)
    tensors.require(len(weights).bit_count() == 1, "weights", "is no power of two in size")
    return weights
