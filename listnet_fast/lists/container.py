"""All the lists of a training run, wherever their shards are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles, Flags, Floats, Ints
from .._support.texts import Texts
from ..formats.counts import Counts
from ..formats.schema import LENGTH, ColumnGroup, places
from ..formats.streams import Path
from .expectations import Expectations
from .preprocessing import Preprocessing
from .shard import Shard

if TYPE_CHECKING:
    from ..executors.base import Shards
    from ..metrics.base import Metric

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, repr=False)
class Lists:
    """Features and metric statistics. Solvers see it only as passes over shards that return sums.

    A weight vector has the dense columns, then the sparse features. Kernels multiply dense column
    f by `scale[f]`, at first one over its spread, so their weights are on that scale.
    """

    shards: Shards
    ids: Ints  # the lists' positions among all that were read
    groups: tuple[ColumnGroup, ...]  # the dense features
    sparse_names: Texts
    metric: Metric
    preprocessing: Preprocessing
    counts: Counts
    total_left_out: str  # why the decoder's total is no feature, if it was wanted as one
    spread: Doubles  # by dense column: its standard deviation within lists, 0 if it is constant
    gain_spread: float  # the same for the sentence-level metric
    extent: Doubles  # by dense column: its highest value less its lowest
    scale: Doubles
    unit: float  # see Shard
    threads: int
    fingerprints: Ints  # by position among all lists; see checks/overlap.py
    expectations: Expectations = Expectations()
    inputs: tuple[Path, ...] = ()  # the files that they were read from
    origin: Any = None  # the sets and the options that they were read with, to read them again

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def width(self) -> int:
        """The number of dense columns."""
        return len(self.scale)

    @property
    def size(self) -> int:
        """The number of weights."""
        return self.width + len(self.sparse_names)

    @property
    def is_for_decoder(self) -> bool:
        """Whether they hold only what a decoder knows, and so not even the length."""
        return self.column(LENGTH) is None

    def column(self, name: str) -> int | None:
        """The first column of a dense feature, if there is one of this name."""
        place = places(self.groups).get(name)
        return None if place is None else place.start

    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        """function(shard, *args) for each shard, in order. It must be importable by name."""
        return self.shards.map(function, *args)

    def sum(self, function: Callable[..., Doubles], *args: Any) -> Doubles:
        return self.shards.sum(function, *args)

    def select(self, keep: Flags) -> Lists:
        """The lists marked in `keep`, which runs parallel to `ids`; scaling stays as it is."""
        by_position = np.zeros(self.counts.lists, np.bool_)
        by_position[self.ids[keep]] = True
        return replace(
            self, shards=self.shards.apply(Shard.select, by_position), ids=self.ids[keep]
        )

    def scaled(self, scale: Doubles) -> Lists:
        return replace(self, shards=self.shards.apply(Shard.scaled, scale, self.unit), scale=scale)

    def without_sparse(self) -> Lists:
        if not len(self.sparse_names):
            return self
        shards = self.shards.apply(Shard.without_sparse)
        return replace(self, shards=shards, sparse_names=Texts.of([]))

    def merged(self, row_bytes: int = 0) -> Shard:
        """Everything as one shard in this process, for tuners that are sequential by nature.

        It is refused past the memory bound, counting the tuner's own `row_bytes` for each row.
        """
        return self.shards.merged(row_bytes * self.counts.rows)

    def to_raw(self, weights: Doubles) -> Doubles:
        """Weights on the scaled values as weights on the features' own."""
        return np.concatenate([weights[: self.width] * self.scale, weights[self.width :]])

    def from_raw(self, weights: Doubles) -> Doubles:
        return np.concatenate([weights[: self.width] / self.scale, weights[self.width :]])

    def first_stats(self) -> Floats:
        """The (statistics, lists) of each list's first hypothesis."""
        return np.concatenate(list(self.map(first_stats)), axis=1)

    def best_stats(self, weights: Doubles | None = None) -> Floats:
        """The same for the highest score or, without weights, the best sentence-level metric."""
        return np.concatenate(list(self.map(best_stats, weights)), axis=1)

    def value(self, weights: Doubles | None = None) -> float:
        """The corpus metric of those hypotheses."""
        return self.metric.corpus(summed(self.best_stats(weights)))


def summed(stats: Floats | Doubles) -> Doubles:
    """Statistics by list as those of the corpus."""
    sums: Doubles = np.ascontiguousarray(stats).sum(axis=1, dtype=np.float64)
    return sums


def first_stats(shard: Shard) -> Floats:
    return shard.first


def best_stats(shard: Shard, weights: Doubles | None) -> Floats:
    return shard.stats.take(passes.best_rows(shard, weights), axis=1)
