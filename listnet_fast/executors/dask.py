"""Shards that stay on the workers of a Dask cluster.

Each worker's share is the result of one task, which another worker repeats if that one is lost.
A pass is one broadcast and no task, since scheduling tasks takes several times as long.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, pairwise
from operator import add
from typing import Any, NamedTuple
from weakref import WeakSet

from .._support.arrays import Doubles, offsets_of
from ..errors import InputError, ListnetError
from ..lists.shard import Shard
from .base import Result, Shards

try:
    import distributed
except ImportError as error:
    raise ListnetError("--scheduler needs Dask: pip install '.[dask]' in the checkout") from error

PATIENCE = 30  # seconds to wait for the scheduler, and for a worker if there is none

_ATTEMPTS = 20  # of a pass whose workers keep failing to answer
_LOSSES = 3  # of workers in a row, before one share is taken to be their death
_PAUSE = 0.25  # seconds for the scheduler to notice that one is gone

# What turns one version of the shards into the next: a method of `Shards`, its function, and its
# arguments, which differ from share to share.
Change = tuple[str, Callable[..., Shard], Sequence[tuple[Any, ...]]]


# Reads one worker's stretch of the lists, and gives its shards with a report on each.
Task = Callable[["distributed.Worker"], tuple[Shards, Sequence[Any]]]


class Share:
    """What a worker keeps: its shards as they were read, and the versions made from them.

    Shards never travel. When Dask moves a share, as from a worker that retires, only the task
    goes, and the lists are read again if they are asked for there.
    """

    def __init__(self, task: Task) -> None:
        self.task, self._lock = task, threading.Lock()
        self.reports: Sequence[Any] = ()
        self.versions: dict[str, Shards] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Share, (self.task,)

    def read(self, worker: distributed.Worker) -> Share:
        with self._lock:
            if not self.versions:
                self.versions[""], self.reports = self.task(worker)
        return self


def _read_here(task: Task) -> Share:
    return Share(task).read(distributed.get_worker())


class _Request(NamedTuple):
    keys: dict[int, str]  # by number, the tasks of the shares that are asked
    action: str  # "reports", "map" or "sum"
    call: tuple[Any, ...]  # a function and its arguments
    lineage: list[tuple[str, Change | None]]  # the versions up to the one meant, oldest first
    alive: set[str]  # the versions that may be asked for again


def _answer(share: Share, number: int, request: _Request) -> Any:
    """None if the share lacks a version, and the request does not say how to make it."""
    if request.action == "reports":
        return list(share.reports)
    shards = share.versions[""]
    for name in share.versions.keys() - request.alive - {""}:
        share.versions.pop(name, None)
    for name, change in request.lineage:
        known = share.versions.get(name)
        if known is None:
            if change is None:
                return None
            method, function, args = change
            known = share.versions[name] = getattr(shards, method)(function, *args[number])
        shards = known
    found = getattr(shards, request.action)(*request.call)
    return list(found) if request.action == "map" else found


async def _serve(message: bytes, dask_worker: Any) -> bytes:
    """Runs on every worker. Messages are bytes, which the scheduler passes on unread."""
    request: _Request = pickle.loads(message)
    shares = {
        i: dask_worker.data[key] for i, key in request.keys.items() if key in dask_worker.data
    }

    def answers() -> bytes:
        try:
            return pickle.dumps(
                {i: _answer(share.read(dask_worker), i, request) for i, share in shares.items()}
            )
        except Exception as error:
            return pickle.dumps(error)

    return await asyncio.to_thread(answers)


class Cluster:
    """The shares of one set of lists. Dask frees them once nothing refers to this.

    `tasks` make them, and are given by the address of the worker that is to do so first.
    """

    def __init__(self, client: distributed.Client, tasks: dict[str, Task]) -> None:
        self.client, self.places, self._tasks = client, list(tasks), list(tasks.values())
        self.futures = [self._submit(number) for number in range(len(tasks))]
        self.versions: WeakSet[DaskShards] = WeakSet()
        self._locate()

    def _submit(self, number: int) -> distributed.Future:
        return self.client.submit(
            partial(_read_here, self._tasks[number]), pure=False, workers=self.places[number]
        )

    def _locate(self) -> None:
        """Waits until every share is on a worker. The earliest share's failure is raised."""
        losses = [0] * len(self.places)
        while True:
            workers = workers_of(self.client)
            for number, address in enumerate(self.places):
                if address not in workers:
                    losses[number] += 1
                    if losses[number] > _LOSSES:
                        raise ListnetError("one worker after another died reading the same lists")
                    self.places[number] = min(workers, key=self.places.count)
                    self.futures[number] = self._submit(number)
            waiting = next((f for f in self.futures if f.status != "finished"), None)
            if waiting is None:
                return
            if waiting.status in ("error", "cancelled"):
                waiting.result()
            with suppress(asyncio.TimeoutError):
                waiting.exception(timeout=_PAUSE)

    async def _broadcast(self, message: bytes) -> dict[str, bytes]:
        """The workers' replies; none if one is lost meanwhile, since Dask would go on calling it
        for half a minute."""
        places = set(self.places)
        replies = asyncio.ensure_future(
            self.client.run(_serve, message, workers=list(places), on_error="ignore")
        )
        try:
            while not (await asyncio.wait([replies], timeout=_PAUSE))[0]:
                if not places <= (await self.client.nthreads()).keys():
                    return {}
            return dict(replies.result())
        finally:
            replies.cancel()

    def ask(self, action: str, call: tuple[Any, ...], lineage: Sequence[DaskShards]) -> list[Any]:
        """Each share's answer, in order."""
        answers: dict[int, Any] = {}
        for attempt in range(_ATTEMPTS):
            request = _Request(
                {i: future.key for i, future in enumerate(self.futures) if i not in answers},
                action,
                call,
                [(v.name, v.change if attempt or not v.sent else None) for v in lineage],
                {version.name for version in self.versions},
            )
            replies = self.client.sync(self._broadcast, pickle.dumps(request))
            for reply in map(pickle.loads, replies.values()):
                if isinstance(reply, Exception):
                    raise reply
                answers |= {i: answer for i, answer in reply.items() if answer is not None}
            if len(answers) == len(self.futures):
                for version in lineage:
                    version.sent = True
                return [answers[i] for i in range(len(answers))]
            if attempt:
                time.sleep(_PAUSE)
            self._locate()
        raise ListnetError("some workers of the cluster do not answer; see their logs")


def workers_of(client: distributed.Client) -> dict[str, int]:
    """The number of threads of each worker, of which there is at least one."""
    deadline = time.monotonic() + PATIENCE
    while not (threads := client.nthreads()):
        if time.monotonic() > deadline:
            raise ListnetError(f"the Dask cluster has had no worker for {PATIENCE} seconds")
        time.sleep(_PAUSE)
    return dict(threads)


class DaskShards(Shards):
    def __init__(
        self,
        cluster: Cluster,
        counts: Sequence[int],
        parent: DaskShards | None = None,
        change: Change | None = None,
    ) -> None:
        self.cluster, self.counts, self.parent, self.change = cluster, counts, parent, change
        self.name, self.sent = os.urandom(8).hex(), False
        cluster.versions.add(self)

    def __len__(self) -> int:
        return sum(self.counts)

    def _lineage(self) -> list[DaskShards]:
        return [] if self.parent is None else [*self.parent._lineage(), self]

    def map(self, function: Callable[..., Result], *args: Any) -> Iterator[Result]:
        return chain.from_iterable(self.cluster.ask("map", (function, *args), self._lineage()))

    def sum(self, function: Callable[..., Doubles], *args: Any) -> Doubles:
        total: Doubles = reduce(add, self.cluster.ask("sum", (function, *args), self._lineage()))
        return total

    def apply(self, function: Callable[..., Shard], *args: Any) -> Shards:
        change = "apply", function, [args] * len(self.counts)
        return DaskShards(self.cluster, self.counts, self, change)

    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        by_worker = [(args[a:b],) for a, b in pairwise(offsets_of(self.counts).tolist())]
        change = "apply_each", function, by_worker
        return DaskShards(self.cluster, self.counts, self, change)

    def merged(self, beside: int = 0) -> Shard:
        raise InputError(
            "this method is sequential by nature and cannot use --scheduler; "
            "use the default method or xbleu, or train on one machine"
        )
