"""Paired bootstrap resampling (Koehn, 2004) on a metric's additive statistics."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._support.arrays import Bytes, Doubles, Floats, Ints
from ..lists.container import summed
from ..metrics.base import Metric

RESAMPLES = 2000
# Resampling cannot see outcomes that the sample lacks: if five lists change and all improve, so
# does every resample, though a coin would do that once in 32 times. Six make it less than 2.5%.
FEWEST_CHANGES = 6

_MOST_UNITS = 4096
_AT_ONCE = 100  # resamples whose counts stay in cache
_SEED = 12345


class Difference(NamedTuple):
    """A system against a baseline. A gain is an improvement, whichever way the metric runs."""

    gain: float
    low: float  # the 95% interval of the gain
    high: float
    p: float  # sacreBLEU's, which is close to one-sided
    changed: int  # the lists in which the two differ in their statistics

    @property
    def outcome(self) -> str:
        """The word "gain" or "loss" if that is significant, and otherwise "none"."""
        if self.changed < FEWEST_CHANGES:
            return "none"
        return "gain" if self.low > 0 else "loss" if self.high < 0 else "none"

    def as_dict(self) -> dict[str, object]:
        return {**self._asdict(), "outcome": self.outcome}


def paired_bootstrap(metric: Metric, baseline: Floats, system: Floats) -> Difference:
    """Compares two (statistics, lists) arrays."""
    gain = metric.sign * (metric.corpus(summed(system)) - metric.corpus(summed(baseline)))
    before, after = np.split(_resampled_sums(np.concatenate([baseline, system])), 2)
    gains = metric.sign * (metric.corpora(after) - metric.corpora(before))
    low, high = np.quantile(gains, [0.025, 0.975]).tolist()
    as_large = np.count_nonzero(np.abs(gains) - np.abs(gains).mean() >= abs(gain))
    p = (int(as_large) + 1) / (RESAMPLES + 1)
    changed = int(np.count_nonzero((baseline != system).any(axis=0)))
    return Difference(gain + 0.0, low + 0.0, high + 0.0, p, changed)


def _resampled_sums(stats: Floats) -> Doubles:
    """The (statistics, resamples) sums over lists drawn with replacement.

    Many lists are first dealt at random into equal bundles, and the bundles are drawn. A sum of
    bundles varies as a sum of their lists does, so the cost stops growing with the corpus.
    """
    lists = stats.shape[1]
    bundle, times = _draws(lists)
    units = np.stack([np.bincount(bundle, row) for row in stats])
    parts = np.split(times, RESAMPLES // _AT_ONCE)
    return np.concatenate([units @ part.T.astype(np.float64) for part in parts], axis=1)


@lru_cache(maxsize=1)
def _draws(lists: int) -> tuple[Ints, Bytes]:
    """Each list's bundle, and the (resamples, bundles) of how often a bundle is drawn."""
    random, count = np.random.default_rng(_SEED), min(lists, _MOST_UNITS)
    bundle = random.permutation(lists) % count
    rows = count * np.arange(_AT_ONCE)[:, None]
    times = []
    for _ in range(RESAMPLES // _AT_ONCE):
        drawn = random.integers(count, size=(_AT_ONCE, count)) + rows
        times.append(np.bincount(drawn.ravel(), minlength=drawn.size).astype(np.uint8))
    return bundle, np.reshape(times, (RESAMPLES, count))
