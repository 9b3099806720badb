"""k-best batch MIRA with Moses' defaults, for any metric."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .._kernels.mira import Mira
from .._support.arrays import Doubles
from .._support.parallel import each
from .._support.progress import Progress, quiet
from ..lists.container import Lists
from .base import Fit, starting_point
from .options import MiraOptions

_VALUES_PER_STRETCH = 50_000_000  # about a tenth of a second
_WORTH_A_THREAD = 2_000_000  # values in an epoch
# Several epochs are scored in one pass over the lists, if their weights and scores stay in cache.
_MOST_EPOCHS = 20
_CACHED_VALUES = 100_000


class Epoch(NamedTuple):
    updates: int
    loss: float  # the mean over lists
    weights: Doubles  # averaged, on the features' own scale
    value: float  # their corpus metric


def tune(lists: Lists, options: MiraOptions, progress: Progress) -> Fit:
    number, best = max(
        enumerate(epochs(lists, options, progress), 1),
        key=lambda found: lists.metric.sign * found[1].value,
    )
    step = f"k-best batch MIRA at C = {options.max_step:g}: epoch {number} of {options.epochs}"
    return Fit(best.weights, [step])


def epochs(lists: Lists, options: MiraOptions, progress: Progress = quiet) -> Iterator[Epoch]:
    """Learning is sequential, so a second thread only scores some epochs during the next ones."""
    shard, metric = lists.merged().scaled(np.ones(lists.width), lists.unit), lists.metric
    # A gain is in words of the reference or, for a metric that counts none, in its own spreads.
    factor, length = (0.01, metric.lengths[1]) if metric.lengths else (1 / lists.gain_spread, -1)
    start, free = starting_point(lists, options)
    formula = metric.corpus_formula
    mira = Mira(shard, start, free, formula, metric.sign * factor, length, options, options.seed)
    values = shard.dense.size + shard.stats.size + (len(shard.sparse.values) if shard.sparse else 0)
    stretch = _VALUES_PER_STRETCH * len(lists) // values + 1

    def learn() -> Epoch:
        mira.reorder()
        updates, loss = 0, 0.0
        for first in range(0, len(lists), stretch):
            made, lost = mira.run(first, first + stretch)
            updates, loss = updates + made, loss + lost
            progress("MIRA", min(stretch, len(lists) - first), options.epochs * len(lists))
        return Epoch(updates, loss / len(lists), mira.averaged(), np.nan)

    def learn_several(count: int) -> list[Epoch]:
        return [learn() for _ in range(count)]

    def scored(several: list[Epoch]) -> list[Epoch]:
        sums = mira.chosen_sums(np.array([epoch.weights for epoch in several]))
        return [x._replace(value=metric.corpus(y)) for x, y in zip(several, sums, strict=True)]

    threads = lists.threads if values > _WORTH_A_THREAD else 1
    per_epoch = lists.size + int((shard.stop - shard.start).max())
    at_once = min(_CACHED_VALUES // per_epoch + 1, _MOST_EPOCHS, options.epochs)
    latest = learn_several(at_once)
    for done in range(at_once, options.epochs, at_once):
        following = partial(learn_several, min(at_once, options.epochs - done))
        latest, finished = each(lambda job: job(), [following, partial(scored, latest)], threads)
        yield from finished
    yield from scored(latest)
