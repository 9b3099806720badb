"""How much each feature varies within lists, measured so that a few wild lists do not count."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .._support.arrays import Doubles

_OCTAVES = 600  # more than the variances of single-precision values span
_TYPICAL = 0.98  # the share of lists that are taken to be ordinary
_MARGIN = 10  # a list is wild if its variance is this many octaves above theirs


def histogram(variances: Doubles) -> tuple[slice, Doubles]:
    """Some octaves, and in each the count and the sum of each row's non-zero variances.

    Within an octave numbers of 24 bits add exactly, so histograms can be summed in any order.
    """
    fraction, exponent = np.frexp(variances)
    octaves = np.clip(exponent + _OCTAVES // 2, 0, _OCTAVES - 1)
    lowest = int(octaves.min(initial=_OCTAVES // 2))
    width = int(octaves.max(initial=_OCTAVES // 2)) + 1 - lowest
    cells = (octaves + (width * np.arange(len(variances)) - lowest)[:, None]).ravel()
    amounts = (fraction > 0, fraction.astype(np.float32))
    sums = [np.bincount(cells, x.ravel(), width * len(variances)) for x in amounts]
    return slice(lowest, lowest + width), np.reshape(sums, (2, len(variances), width))


def spreads(histograms: Iterable[tuple[slice, Doubles]], rows: int, lists: int) -> Doubles:
    """Each row's root mean variance; 0 for one that varies in no list."""
    summed = np.zeros((2, rows, _OCTAVES))
    for place, part in histograms:
        summed[:, :, place] += part
    counts, fractions = summed
    below = counts.cumsum(axis=1)
    octaves = np.arange(_OCTAVES)
    tame = octaves <= (below >= _TYPICAL * below[:, -1:]).argmax(axis=1)[:, None] + _MARGIN
    total = (np.ldexp(fractions, octaves - _OCTAVES // 2) * tame).sum(axis=1)
    spread: Doubles = np.sqrt(total / (lists - (counts * ~tame).sum(axis=1)))
    return spread
