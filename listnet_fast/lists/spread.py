"""How much each feature varies within lists, measured so that a few wild lists do not count."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles

_OCTAVES = 600  # more than the variances of single-precision values span
_TYPICAL = 0.98  # the share of lists that are taken to be ordinary
_MARGIN = 10  # a list is wild if its variance is this many octaves above theirs


def histogram(variances: Doubles) -> Doubles:
    """The count and the sum of each row's non-zero variances, octave by octave.

    Within an octave numbers of 24 bits add exactly, so histograms can be summed in any order.
    """
    fraction, exponent = np.frexp(variances)
    cells = (
        np.clip(exponent + _OCTAVES // 2, 0, _OCTAVES - 1)
        + _OCTAVES * np.arange(len(variances))[:, None]
    )
    amounts = (fraction > 0, fraction.astype(np.float32))
    return np.stack(
        [np.bincount(cells.ravel(), x.ravel(), _OCTAVES * len(variances)) for x in amounts],
        dtype=np.float64,  # of no lists, bincount gives integers
    )


def spreads(summed: Doubles, lists: int) -> Doubles:
    """Each row's root mean variance; 0 for one that varies in no list."""
    counts, fractions = summed.reshape(2, -1, _OCTAVES)
    below = counts.cumsum(axis=1)
    octaves = np.arange(_OCTAVES)
    tame = octaves <= (below >= _TYPICAL * below[:, -1:]).argmax(axis=1)[:, None] + _MARGIN
    total = (np.ldexp(fractions, octaves - _OCTAVES // 2) * tame).sum(axis=1)
    spread: Doubles = np.sqrt(total / (lists - (counts * ~tame).sum(axis=1)))
    return spread
