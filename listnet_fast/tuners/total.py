"""Frees a model from the decoder's total where that is only a weighted sum of the features.

The total of other lists may come from other decoder weights, and would then mean something else.
"""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles, Flags, dot
from ..formats.schema import TOTAL, UNLABELLED
from ..lists.container import Lists
from ..objectives.listnet import moments
from ..solvers.newton import MOST_FOR_NEWTON, solve

_ROUNDING = 1e-4  # the share of the total's variance that printing few digits may leave unexplained
_ROWS_PER_WEIGHT = 10  # with fewer, any total looks like a weighted sum
_TAME = 4  # a scaled variance above this is that of a few outliers, which prove nothing


def without_total(lists: Lists, weights: Doubles, free: Flags) -> Doubles | None:
    """Raw weights that rank alike and give the total none; None if it carries news of its own."""
    total, width = lists.column(TOTAL), lists.width
    enough = lists.counts.rows - lists.counts.lists >= _ROWS_PER_WEIGHT * width
    if total is None or not (weights[total] and free[total]) or width > MOST_FOR_NEWTON:
        return None
    covariance = moments(lists.without_sparse(), np.zeros(width), covariance=True).covariance
    # The file's own features: the decoder cannot have summed a built-in one.
    in_file = [g.name == UNLABELLED or g.name[0] != "@" for g in lists.groups]
    summable = np.repeat(in_file, [group.width for group in lists.groups]) & free[:width]
    shares = (
        solve(covariance * np.outer(summable, summable), covariance[total] * summable) * summable
    )
    variance = covariance[total, total]
    is_copy = np.count_nonzero(summable) == 1 and lists.column(UNLABELLED) is not None
    if not (is_copy or (enough and variance <= _TAME)):
        return None
    if variance - dot(shares, covariance[total]) > _ROUNDING * variance:
        return None
    moved = weights.copy()
    moved[:width] += weights[total] * shares * lists.scale / lists.scale[total]
    moved[total] = 0
    return moved
