"""Drawing words at random, and choosing the best few for each word."""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Codes, Doubles, Floats, Ints, offsets_of
from ..ragged import Ragged


class Sampler:
    """Draws each number with its probability."""

    def __init__(self, probabilities: Doubles) -> None:
        self.probabilities = probabilities
        self._bounds = np.cumsum(probabilities)[:-1]

    def draw(self, random: np.random.Generator, *shape: int) -> Ints:
        return np.searchsorted(self._bounds, random.random(shape), side="right")

    def draw_evenly(self, random: np.random.Generator, count: int) -> Ints:
        """Stratified: each number comes as often on average, but with far less variance."""
        quantiles = (np.arange(count) + random.random(count)) / count
        return np.searchsorted(self._bounds, quantiles, side="right")


def best_of_each(owners: Codes, values: Floats | Ints, rows: int, most: int) -> Ragged:
    """For each owner below `rows`, the places of its highest values, highest first."""
    counts = np.bincount(owners, minlength=rows)
    ranked = Ragged(np.lexsort((-values, owners)).astype(np.int32), offsets_of(counts))
    return Ragged(ranked.values[ranked.positions() < most], offsets_of(np.minimum(counts, most)))
