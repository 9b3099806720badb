"""Reading within a budget: shards stay in memory while they fit, and otherwise all go to disk."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._kernels.names import Names
from .._support.parallel import each
from .._support.progress import Progress
from .._support.texts import Texts
from ..executors.base import Shards
from ..executors.budget import WEIGHT_BYTES, Budget
from ..executors.threads import MemoryShards
from ..formats.base import BATCH_BYTES, Source
from ..formats.batch import Batch
from ..formats.schema import FEW_SPARSE, width_of
from ..lists.shard import Shard
from .building import Job, ShardReport, build_shard

if TYPE_CHECKING:
    from ..executors.store import Record, Store

LIST_BYTES = 250  # what tuners and the summary hold for each list
_INDEX_COPIES = 3  # of the index and the sentences, while they are being made
_TEXT_COPIES = 4  # that reading makes of a list
_AMPLE = 500_000_000  # bytes for each thread, beside which a batch of twice the size does not count


class _Spilled(NamedTuple):
    """A shard on disk. The names of its sparse features, which may be as large, are there too."""

    record: Record
    report: ShardReport
    names: tuple[int, int, int]  # their place, the size of their offsets, and that of their text


class _SpilledReports(Sequence[ShardReport]):
    def __init__(self, store: Store, spilled: Sequence[_Spilled]) -> None:
        self._store, self._spilled = store, spilled

    def __len__(self) -> int:
        return len(self._spilled)

    def __getitem__(self, number: int) -> ShardReport:  # type: ignore[override]
        _, report, (place, offsets, text) = self._spilled[number]
        data = self._store.mapped(place, offsets + text)
        return report._replace(sparse_names=Texts(data[offsets:], data[:offsets].view(np.int64)))


class _Keeper:
    """Takes the shards from the threads that build them."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._lock = budget, threading.Lock()
        self._held = self._rows = self._names = 0
        self._kept: dict[
            int, tuple[Shard, ShardReport]
        ] = {}  # both by the position of the first list
        self._spilled: dict[int, _Spilled] = {}
        self._store: Store | None = None
        self._all_names = Names()
        self._counted: dict[int, int] = {}  # how many of each part's names are among those

    def count_names(self, part: Source, names: Names) -> None:
        """Refuses sparse features as soon as they are more than a tuner could solve for."""
        if len(names) > FEW_SPARSE:
            new = names.texts().part(self._counted.get(part.first, 0), len(names))
            with self._lock:
                self._counted[part.first] = len(names)
                self._all_names.add(new)
                count = len(self._all_names)
            self.reserve(count)

    def reserve(self, weights: int) -> None:
        self._budget.spending(WEIGHT_BYTES * weights, f"solving for the first {weights:,} weights")

    def add(self, shard: Shard, report: ShardReport) -> None:
        with self._lock:
            self._kept[int(shard.ids[0])] = shard, report
            if self._fits(shard, report.sparse_names) and self._store is None:
                return
            from ..executors.store import Scratch

            store = self._store = self._store or Scratch()
            leaving, self._kept = self._kept, {}
        while leaving:
            position, (shard, report) = leaving.popitem()
            names, counts = report.sparse_names, report.counts._replace(on_disk=report.counts.lines)
            place = store.add([np.concatenate([names.offsets.view(np.uint8), names.data])])
            self._spilled[position] = _Spilled(
                store.write(shard),
                report._replace(counts=counts, sparse_names=Texts.of([])),
                (place, names.offsets.nbytes, names.data.nbytes),
            )

    def _fits(self, shard: Shard, names: Texts) -> bool:
        """Counts a shard, with the copies that are made when sparse features are settled."""
        self._held += shard.size
        if shard.sparse is not None:
            self._held += shard.sparse.indices.nbytes + names.data.nbytes + 2 * names.offsets.nbytes
        self._rows += shard.rows
        self._names = max(self._names, len(names))
        densified = 4 * self._rows * (len(shard.dense) + FEW_SPARSE)
        return self._budget.holds(self._held + (densified if 0 < self._names <= FEW_SPARSE else 0))

    def result(self, threads: int) -> tuple[Shards, Sequence[ShardReport]]:
        if self._store is None:
            shards, reports = zip(*map(self._kept.get, sorted(self._kept)), strict=True)
            return MemoryShards(shards, threads, self._budget.less(self._held)), reports
        from ..executors.disk import DiskShards

        spilled = [self._spilled[position] for position in sorted(self._spilled)]
        disk = DiskShards(self._store, [entry.record for entry in spilled], self._budget, threads)
        return disk, _SpilledReports(self._store, spilled)


def _held_by(source: Source) -> int:
    """The bytes that stay in memory however the shards are kept."""
    columns = [column.nbytes for column in (source.given, source.targets) if column is not None]
    return source.index_bytes + source.reader_bytes + sum(columns) + LIST_BYTES * len(source)


def _longest_list(source: Source) -> int:
    return int(np.diff(source.work).max())


def build_within(
    job: Job, budget: Budget, threads: int, progress: Progress
) -> tuple[Shards, Sequence[ShardReport]]:
    opening = _INDEX_COPIES * sum(source.index_bytes for source in job.sources)
    budget.spending(opening, "opening these lists")
    budget = budget.spending(sum(map(_held_by, job.sources)), "training on these lists")
    beyond_batch = _TEXT_COPIES * max(0, max(map(_longest_list, job.sources)) - 2 * BATCH_BYTES)
    readers = budget.threads(threads, beyond_batch)
    for_reading = budget.spending(beyond_batch * readers, "to read the longest list")
    most, keeper = for_reading.shard_bytes(readers), _Keeper(for_reading)
    row_bytes = 4 * (width_of(job.feature_set.groups) + job.metric.width + 1)
    job.feature_set.context = job.feature_set.context._replace(reserve=keeper.reserve)
    read = job.reader(progress)

    def one_shard(part: Source, first: list[Batch], others: Iterator[Batch]) -> Iterator[Batch]:
        """No batch stays in memory while the next one is read."""
        size = 0
        for batch in chain(first, others):
            first.clear()
            keeper.count_names(part, batch.names)
            yield batch
            size += row_bytes * len(batch.dense)
            size += 2 * batch.sparse.values.nbytes if batch.sparse else 0
            del batch
            if size >= most:
                return

    def build(part: Source) -> None:
        if for_reading.free > _AMPLE * readers:
            part = replace(part, work_bounds=part.work // 2)  # half as many batches to set up
        batches = read(part)
        while first := list(islice(batches, 1)):
            keeper.add(*build_shard(one_shard(part, first, batches), job.metric))

    each(build, job.parts(readers), readers)
    return keeper.result(threads)
