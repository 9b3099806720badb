"""How large the values of each feature usually are, whatever a few of them may be."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles, Floats, Ints, ranges
from .container import Lists
from .scales import with_feature_scales
from .shard import Shard

_LISTS, _ROWS = 128, 9  # the size of the sample
_REACH = 32  # how many usual deviations from its list's median a value may lie
_LOG_GRID = 2**16  # logarithms are rounded to whole steps, so that their sums are exact


def without_outliers(lists: Lists, variances: Doubles) -> Lists:
    """The lists, with far values clipped in the dense columns whose `variances` they dominate."""
    sampled = lists.ids[:: len(lists) // _LISTS + 1]
    deviations = np.concatenate(list(lists.map(_deviations, sampled)), axis=1)
    ordered = np.sort(deviations, axis=1)
    # The median of the deviations that are not 0.
    middle = ordered.shape[1] - 1 - np.count_nonzero(ordered, axis=1) // 2
    limits = _REACH * ordered[np.arange(lists.width), middle]
    columns = np.flatnonzero((limits > 0) & (np.sqrt(variances) / lists.scale > limits / 4))
    if not len(columns):
        return lists
    return replace(lists, shards=lists.shards.apply(_clipped, columns, limits[columns]))


def scaled_without_outliers(lists: Lists) -> Lists:
    """The same values, scaled by the spreads that they would have without the far ones."""
    clipped = without_outliers(lists, np.square(lists.spread * lists.scale))
    if clipped is lists:
        return lists
    clipped = with_feature_scales(clipped)
    return replace(lists.scaled(clipped.scale), spread=clipped.spread)


def sparse_magnitudes(lists: Lists) -> tuple[Doubles, Doubles]:
    """For each sparse feature: its values' geometric mean size, and the share of rows with one."""
    if not len(lists.sparse_names):
        return np.ones(0), np.ones(0)
    logarithms, counts = lists.sum(_sparse_logarithms)
    return np.exp(logarithms / (_LOG_GRID * np.maximum(counts, 1))), counts / lists.counts.rows


def _sample(shard: Shard) -> Floats:
    """The (columns, lists, _ROWS) values of evenly spaced rows, in rising order."""
    steps = np.outer(shard.stop - shard.start, np.arange(_ROWS) + 0.5) / _ROWS
    return np.sort(shard.dense[:, shard.start[:, None] + steps.astype(np.int64)], axis=2)


def _deviations(shard: Shard, ids: Ints) -> Floats:
    keep = np.zeros(max(ids.max(), shard.ids.max(initial=0)) + 1, np.bool_)
    keep[ids] = True
    values = _sample(shard.select(keep))
    deviations: Floats = np.abs(values - values[:, :, _ROWS // 2, None])
    return deviations.reshape(len(values), values.shape[1] * _ROWS)


def _clipped(shard: Shard, columns: Ints, limits: Floats) -> Shard:
    dense, rows = shard.dense.copy(), ranges(shard.start, shard.stop)
    medians = _sample(shard)[:, :, _ROWS // 2]
    for column, limit in zip(columns, limits, strict=True):
        centres = np.repeat(medians[column], shard.stop - shard.start)
        dense[column, rows] = np.clip(dense[column, rows] - centres, -limit, limit)
    return replace(shard, dense=dense)


def _sparse_logarithms(shard: Shard) -> Doubles:
    assert shard.sparse
    _, indices, values, width = shard.sparse
    present = values != 0
    logarithms = np.round(np.log(np.abs(values[present])) * _LOG_GRID)
    numbers = indices[present].astype(np.intp)
    return np.stack(
        [np.bincount(numbers, logarithms, width), np.bincount(numbers, None, width)],
        dtype=np.float64,
    )
