"""From files to `Lists`, kept in memory, on disk, in a cache or on a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from .._support.parallel import each, thread_count
from .._support.progress import Progress, quiet
from ..executors.base import Shards
from ..executors.threads import MemoryShards
from ..features import completed
from ..features.extend import FeatureSet
from ..formats.text.nbest import Input
from ..lists.container import Lists
from .assembly import assemble
from .building import Job, ShardReport, build_shard
from .opening import prepare
from .options import MetricOptions, Storage

__all__ = ["MetricOptions", "Storage", "load"]

_SURELY_FITS = 32 << 20  # so little input is read without asking how much memory there is


def _build(
    job: Job, sets: Sequence[Input], storage: Storage, threads: int, progress: Progress
) -> tuple[Shards, Sequence[ShardReport]]:
    if storage.scheduler is not None:
        from .cluster import build_on_workers

        return build_on_workers(job, sets, storage, progress)
    if storage.max_memory is not None or job.size > _SURELY_FITS:
        from ..executors.budget import Budget
        from .bounded import build_within

        return build_within(job, Budget.of(storage.max_memory), threads, progress)
    batches = job.reader(progress)
    built = each(lambda part: build_shard(batches(part), job.metric), job.parts(threads), threads)
    return MemoryShards([shard for shard, _ in built], threads), [notes for _, notes in built]


def load(
    sets: Sequence[Input],
    scoring: MetricOptions = MetricOptions(),
    features: Sequence[str] = ("length",),
    total: bool = True,
    threads: int | None = None,
    progress: Progress = quiet,
    storage: Storage = Storage(),
) -> Lists:
    """Reads tuning sets. `features` are the built-in ones; `total` allows the decoder's total."""
    threads = thread_count(threads)
    if storage.cache is not None:
        from .cache import cached

        def read() -> Lists:
            uncached = storage._replace(cache=None)
            return load(sets, scoring, features, total, threads, progress, uncached)

        return cached(read, sets, scoring, (list(features), total), storage, threads)
    with ExitStack() as closing:
        sources, metric, reading, spare = prepare(sets, scoring, closing, threads)
        reading = reading._replace(features=completed(features))
        feature_set = FeatureSet.of(sources[0], reading)
        shards, notes = _build(Job(sources, feature_set, metric), sets, storage, threads, progress)
    groups = list(feature_set.groups)
    # To Moses a label such as comet_qe is sparse. Where no feature comes and goes, it is not.
    if not sources[0].omits_zeros and not any(n.missed or len(n.sparse_names) for n in notes):
        own = sources[0].groups
        groups[: len(own)] = [group._replace(required=True) for group in own]
    # Pooled runs were decoded with different weights, so their totals cannot be compared.
    comparable = all(source.has_total and len(source.files) == 1 for source in sources)
    notes[0].counts.update(pooled=not comparable)
    empty = sum(
        np.count_nonzero(np.diff(s.references.texts.offsets) == 0) for s in sources if s.references
    )
    notes[0].counts.update(spare_references=spare, empty_references=int(empty))
    return assemble(shards, notes, groups, metric, reading, total, threads)
