"""From batches to shards: each is scored and packed at once, and its text is dropped."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats, Ints
from .._support.progress import Progress
from .._support.texts import Texts
from ..checks.overlap import fingerprints
from ..features.feature_set import FeatureSet
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.counts import Counts
from ..lists.shard import Shard
from ..metrics.base import Metric
from ..metrics.function import FunctionMetric
from ..metrics.targets import Gain

_SHARD_BYTES = (1 << 20, 64 << 20)  # the least and the most input that makes one shard
_SHARDS_PER_THREAD = 4


class ShardReport(NamedTuple):
    """What reading a shard showed."""

    counts: Counts
    sparse_names: Texts
    fingerprints: Ints
    features_vary: bool = False  # whether a line lacked a dense feature, or had a sparse one


def measure(batch: Batch, metric: Metric) -> tuple[Floats, Ints]:
    """Metric statistics, and the column of them that each row has."""
    if isinstance(metric, Gain):
        assert batch.targets is not None
        return metric.of(batch.targets), np.arange(len(batch.targets))
    if isinstance(metric, FunctionMetric):
        return metric.of_batch(batch), batch.text_of
    assert batch.references is not None
    references = metric.tokenizer.groups(batch.references)
    return metric.statistics(batch.words(metric.tokenizer), references), batch.text_of


def build_shard(batches: Iterable[Batch], metric: Metric) -> tuple[Shard, ShardReport]:
    pieces, counts, prints = [], [], []
    for batch in batches:
        stats, columns = measure(batch, metric)
        piece = Shard.of(batch, stats, metric.sign * metric.sentence(stats), columns)
        pieces.append(piece)
        prints.append(fingerprints(batch))
        counts.append(
            batch.counts()._replace(rows=piece.rows, unusable=len(batch.dense) - piece.rows)
        )
        names, lacking = batch.names, batch.lines is not None and batch.lines.lacks_features
        del batch  # so that the next one gets its memory, which is still in cache
    vary = len(names) > 0 or lacking
    report = ShardReport(Counts.sum(counts), names.texts(), np.concatenate(prints), vary)
    return Shard.concatenate(pieces), report


class Job(NamedTuple):
    """The lists to be read, and what turns them into shards."""

    sources: Sequence[Source]
    feature_set: FeatureSet
    metric: Metric

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    def parts(self, threads: int) -> list[Source]:
        """Enough parts to keep so many threads busy. The last are small, so all end together."""
        work = sum(int(source.work[-1]) for source in self.sources)
        step = int(np.clip(work // (_SHARDS_PER_THREAD * threads) + 1, *_SHARD_BYTES))
        parts = [part for source in self.sources for part in source.split(step)]
        last_step = max(step // _SHARDS_PER_THREAD, _SHARD_BYTES[0])
        last = [piece for part in parts[-threads:] for piece in part.split(last_step)]
        return [*parts[:-threads], *last]

    def reader(self, progress: Progress) -> Callable[[Source], Iterator[Batch]]:
        size = self.size

        def batches(part: Source) -> Iterator[Batch]:
            for batch in self.feature_set.batches(part, progress, targets=self.metric.from_targets):
                yield batch
                progress("reading", part.size_of(batch), size)
                del batch

        return batches
