"""Shards in this process' memory, shared among threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._support.parallel import each, stream
from ..lists.shard import Shard
from .base import Result, Shards

if TYPE_CHECKING:
    from .budget import Budget

_WORTH_A_THREAD = 400_000  # stored values; a shorter pass is over before a thread has started


class MemoryShards(Shards):
    def __init__(self, shards: Sequence[Shard], threads: int, budget: Budget | None = None) -> None:
        self.shards = shards
        self.threads = threads
        self.budget = budget
        work = sum(s.dense.size + (len(s.sparse.values) if s.sparse else 0) for s in shards)
        self._useful_threads = max(1, min(threads, work // _WORTH_A_THREAD))

    def __len__(self) -> int:
        return len(self.shards)

    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        function = self.implementation(function)
        return stream(lambda shard: function(shard, *args), self.shards, self._useful_threads)

    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        threads = self._useful_threads if self.shards[0].sparse else 1
        changed = each(lambda i: function(self.shards[i], *args[i]), range(len(self)), threads)
        return type(self)(changed, self.threads, self.budget)

    def abreast(self, tasks: int) -> tuple[int, Shards]:
        count = min(tasks, self._useful_threads)
        return count, type(self)(self.shards, self.threads // count, self.budget)

    def merged(self, beside: int = 0) -> Shard:
        self._reserve_for_merging(sum(shard.size for shard in self.shards) + beside)
        return Shard.concatenate(self.shards)
