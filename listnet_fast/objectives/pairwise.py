"""The PRO loss: the logistic loss of sampled pairs, each a better and a worse hypothesis."""

from __future__ import annotations

import numpy as np

from .._kernels import pairs
from .._support.arrays import Doubles
from ..lists.container import Lists


class Pairwise:
    """A list's pairs depend on the seed and its id alone; their gains differ by `least` or more."""

    def __init__(self, lists: Lists, least: float, seed: int) -> None:
        drawn = np.concatenate(list(lists.map(pairs.sample, least, seed)))
        self.lists = lists
        self.pairs = np.zeros((lists.counts.lists, *drawn.shape[1:]), np.int32)
        self.pairs[lists.ids] = drawn
        self.count = int(np.count_nonzero(drawn[..., 0] != drawn[..., 1]))

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        means = self.lists.sum(pairs.logistic, weights, self.pairs) / len(self.lists)
        return float(means[0]), means[1:]
