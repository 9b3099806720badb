"""Shards in a file. Each thread maps one at a time, so memory does not grow with their number."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from .._support.parallel import each, stream
from ..lists.shard import Shard
from .base import Result, Shards
from .budget import Budget
from .store import Array, Record, Scratch, Store
from .threads import MemoryShards

Change = tuple[Callable[..., Shard], Sequence[tuple[Any, ...]]]  # a function; arguments by shard


def _by_row(shard: Shard) -> list[Array]:
    arrays: list[Array] = [shard.dense, shard.stats, shard.gain]
    if shard.sparse is not None:
        arrays += [shard.sparse.indptr, shard.sparse.indices, shard.sparse.values]
    return arrays


class DiskShards(Shards):
    """The `changes` are made anew whenever a shard is read."""

    budget: Budget

    def __init__(
        self,
        store: Store,
        records: Sequence[Record],
        budget: Budget,
        threads: int,
        changes: Sequence[Change] = (),
    ) -> None:
        self.store, self.records, self.changes = store, records, changes
        self.budget, self.threads = budget, threads

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def size(self) -> int:
        return sum(record.size for record in self.records)

    @cached_property
    def _threads(self) -> int:
        return self.budget.threads(self.threads, max(record.size for record in self.records))

    def _changed(self, number: int, shard: Shard) -> Shard:
        for function, args in self.changes:
            shard = function(shard, *args[number])
        return shard

    def _read(self, number: int) -> Shard:
        return self._changed(number, self.store.read(self.records[number]))

    def resident(self) -> MemoryShards:
        """The same shards, all mapped at once and for good."""
        data = self.store.mapped(0, max(record.offset + record.size for record in self.records))

        def read(number: int) -> Shard:
            record = self.records[number]
            stored = data[record.offset : record.offset + record.size]
            return self._changed(number, self.store.read(record, stored))

        shards = each(read, range(len(self)), self._threads)
        return MemoryShards(shards, self.threads, self.budget.less(self.size))

    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        return stream(lambda i: function(self._read(i), *args), range(len(self)), self._threads)

    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        """A change that makes new rows, as the first shard shows, is made once and stored."""
        changes = *self.changes, (function, args)
        changed = DiskShards(self.store, self.records, self.budget, self.threads, changes)
        before = self._read(0)
        old, new = _by_row(before), _by_row(function(before, *args[0]))
        if all(any(np.may_share_memory(x, y) for y in old) for x in new if x.size):
            return changed
        store = Scratch()
        return DiskShards(store, list(changed.map(store.write)), self.budget, self.threads)

    def merged(self, beside: int = 0) -> Shard:
        self._reserve_for_merging(2 * self.size + beside)
        return self.resident().merged()


class MappedShards(Shards):
    """Shards in a file that fits into memory. The first pass maps them, and they stay."""

    def __init__(self, disk: DiskShards) -> None:
        self._resident = cache(disk.resident)
        self._count, self.budget = len(disk), disk.budget.less(disk.size)

    def __len__(self) -> int:
        return self._count

    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        return self._resident().map(function, *args)

    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        return self._resident().apply_each(function, args)

    def abreast(self, tasks: int) -> tuple[int, Shards]:
        return self._resident().abreast(tasks)

    def merged(self, beside: int = 0) -> Shard:
        return self._resident().merged(beside)
