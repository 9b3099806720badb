"""Shards that stay on the workers of a Dask cluster.

Each worker's share is the result of one task, so Dask computes it again if the worker is lost.
A pass is one broadcast and no task, since scheduling tasks takes several times as long.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import chain, pairwise
from operator import add
from typing import Any, NamedTuple
from weakref import WeakSet

from ..arrays import Doubles, offsets_of
from ..errors import InputError, ListnetError
from ..lists.shard import Shard
from .base import Result, Shards

try:
    import distributed
except ImportError as error:
    raise ListnetError("--scheduler needs Dask: pip install 'listnet-fast[dask]'") from error

PATIENCE = 30  # seconds to wait for the scheduler, and for a worker if there is none

_ATTEMPTS = 20  # of a pass whose workers keep failing to answer
_PAUSE = 0.25  # seconds for the scheduler to notice that one is gone

# What turns one version of the shards into the next: a method of `Shards`, its function, and its
# arguments, which differ from share to share.
Change = tuple[str, Callable[..., Shard], dict[str, tuple[Any, ...]]]


class Share:
    """What a worker keeps: its shards as they were read, and the versions made from them."""

    def __init__(self, shards: Shards, notes: Sequence[Any]) -> None:
        self.notes = notes
        self.versions = {"": shards}

    def __reduce__(self) -> str:
        raise TypeError("shards do not leave their worker; they go to disk by themselves")


class _Request(NamedTuple):
    keys: list[str]  # the shares that are asked
    action: str  # "notes", "map" or "sum"
    call: tuple[Any, ...]  # a function and its arguments
    lineage: list[tuple[str, Change | None]]  # the versions up to the one meant, oldest first
    alive: set[str]  # the versions that may be asked for again


def _answer(share: Share, key: str, request: _Request) -> Any:
    """None if the share lacks a version, and the request does not say how to make it."""
    if request.action == "notes":
        return list(share.notes)
    shards = share.versions[""]
    for name in share.versions.keys() - request.alive - {""}:
        share.versions.pop(name, None)
    for name, change in request.lineage:
        known = share.versions.get(name)
        if known is None:
            if change is None:
                return None
            method, function, args = change
            known = share.versions[name] = getattr(shards, method)(function, *args[key])
        shards = known
    found = getattr(shards, request.action)(*request.call)
    return list(found) if request.action == "map" else found


async def _serve(message: bytes, dask_worker: Any) -> bytes:
    """Runs on every worker. Messages are bytes, so the scheduler need not have this package."""
    request: _Request = pickle.loads(message)
    shares = {key: dask_worker.data[key] for key in request.keys if key in dask_worker.data}

    def answers() -> bytes:
        try:
            return pickle.dumps({key: _answer(shares[key], key, request) for key in shares})
        except Exception as error:
            return pickle.dumps(error)

    return await asyncio.to_thread(answers)


class Cluster:
    """The shares of one set of lists. Dask frees them once nothing refers to this."""

    def __init__(self, client: distributed.Client, futures: Sequence[distributed.Future]) -> None:
        self.client, self.futures = client, futures
        self.keys = [str(future.key) for future in futures]
        self._holders: dict[str, list[str]] = {}
        self.versions: WeakSet[DaskShards] = WeakSet()

    def locate(self) -> None:
        """Waits until every share is on a worker. The earliest share's failure is raised."""
        for future in self.futures:
            while not future.done():
                workers_of(self.client)
                with suppress(asyncio.TimeoutError):
                    future.exception(timeout=1)
            if future.status == "error":
                if isinstance(future.exception(), distributed.KilledWorker):
                    raise ListnetError("one worker after another died reading the same lists")
                raise future.exception()
        self._holders = self.client.who_has(self.futures)

    async def _broadcast(self, message: bytes) -> dict[str, bytes]:
        """The holders' replies; none if a share moves meanwhile, since Dask would go on calling
        a dead worker for half a minute."""
        workers = [address for own in self._holders.values() for address in own]
        replies = asyncio.ensure_future(
            self.client.run(_serve, message, workers=workers, on_error="ignore")
        )
        try:
            while not (await asyncio.wait([replies], timeout=_PAUSE))[0]:
                if await self.client.who_has(self.futures) != self._holders:
                    return {}
            return dict(replies.result())
        finally:
            replies.cancel()

    def ask(self, action: str, call: tuple[Any, ...], lineage: Sequence[DaskShards]) -> list[Any]:
        """Each share's answer, in order."""
        alive = {version.name for version in self.versions}
        answers: dict[str, Any] = {}
        for attempt in range(_ATTEMPTS):
            request = _Request(
                [key for key in self.keys if key not in answers],
                action,
                call,
                [(v.name, v.change if attempt or not v.sent else None) for v in lineage],
                alive,
            )
            replies = self.client.sync(self._broadcast, pickle.dumps(request))
            for reply in map(pickle.loads, replies.values()):
                if isinstance(reply, Exception):
                    raise reply
                answers |= {key: answer for key, answer in reply.items() if answer is not None}
            if len(answers) == len(self.keys):
                for version in lineage:
                    version.sent = True
                return [answers[key] for key in self.keys]
            time.sleep(_PAUSE)
            self.locate()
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
        change = "apply", function, dict.fromkeys(self.cluster.keys, args)
        return DaskShards(self.cluster, self.counts, self, change)

    def apply_each(self, function: Callable[..., Shard], args: Sequence[tuple[Any, ...]]) -> Shards:
        own = [(args[a:b],) for a, b in pairwise(offsets_of(self.counts).tolist())]
        change = "apply_each", function, dict(zip(self.cluster.keys, own, strict=True))
        return DaskShards(self.cluster, self.counts, self, change)

    def merged(self, beside: int = 0) -> Shard:
        raise InputError(
            "this method is sequential by nature and cannot use --scheduler; "
            "use the default method or xbleu, or train on one machine"
        )
