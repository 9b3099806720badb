"""The scale of each feature and of the metric, which tuners work on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles
from . import spread
from .container import Lists
from .shard import Shard


def with_feature_scales(lists: Lists) -> Lists:
    """The lists with their spreads measured, and scaled by them."""
    variances = lists.shards.implementation(passes.variances)
    spreads = spread.spreads(lists.map(_histogram, variances), lists.width + 1, len(lists))
    lows, highs = zip(*lists.map(_range), strict=True)
    return replace(
        lists,
        spread=spreads[:-1],
        gain_spread=float(spreads[-1]),
        extent=np.max(highs, axis=0) - np.min(lows, axis=0),
        unit=2.0 ** np.frexp(spreads[-1])[1] if lists.metric.from_targets else 1.0,
    ).scaled(1 / np.where(spreads[:-1] > 0, spreads[:-1], 1))


def _histogram(shard: Shard, variances: Callable[[Shard], Doubles]) -> tuple[slice, Doubles]:
    return spread.histogram(variances(shard))


def _range(shard: Shard) -> tuple[Doubles, Doubles]:
    return shard.low, shard.high
