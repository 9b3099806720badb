"""What lists are sorted by."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles, ranges
from .container import Lists
from .shard import Shard

_LISTS = 256  # about so many are looked at
_TELLING = 20  # steps in one direction. With none in the other, that is no chance


def is_sorted_by(lists: Lists, column: int, sign: int) -> bool:
    """Whether sign * a dense column never rises from one hypothesis to the next."""
    rises, falls = lists.sum(_rises_and_falls, column, lists.counts.lists // _LISTS + 1)
    return bool((rises if sign > 0 else falls) == 0)


def is_sorted_by_metric(lists: Lists) -> bool:
    """Whether the metric only ever falls, or only ever rises: the order then gives it away."""
    steps = lists.sum(_rises_and_falls, None, lists.counts.lists // _LISTS + 1)
    return bool(steps.min() == 0 and steps.max() >= _TELLING)


def _rises_and_falls(shard: Shard, column: int | None, every: int) -> Doubles:
    sampled, values = shard.ids % every == 0, shard.gain if column is None else shard.dense[column]
    rows = ranges(shard.start[sampled], shard.stop[sampled] - 1)
    steps = values[rows + 1] - values[rows]
    return np.array([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)], np.float64)
