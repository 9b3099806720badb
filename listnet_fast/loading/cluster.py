"""Reading on the workers of a Dask cluster, which see the n-best files at the same paths."""

from __future__ import annotations

import ctypes
import os
import pickle
import platform
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import __version__
from .._support.progress import Progress
from .._support.texts import TextLists
from ..errors import InputError, ListnetError
from ..executors import dask
from ..executors.base import Shards
from ..executors.budget import Budget
from ..features.models.workers import relayed, start_on_worker
from ..formats.base import BATCH_BYTES, Source
from ..formats.input import Input
from ..formats.streams import InputFile, Path, name_of, open_input
from .bounded import build_within
from .building import Job, ShardReport
from .options import Storage

import distributed  # isort: skip  (executors/dask.py says what to do if it is missing)

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # as in malloc.h


class _File(NamedTuple):
    """An n-best file, and what a worker knows it by."""

    name: str
    path: str
    encoding: str
    stamp: tuple[int, int]

    @classmethod
    def of(cls, path: Path, encoding: str) -> _File:
        if path == "-" or not os.path.isfile(path):
            raise InputError(f"{name_of(path)}: workers cannot read a pipe; give them a file")
        return cls(name_of(path), os.path.realpath(path), encoding, _stamp(path))

    def open(self, closing: ExitStack) -> InputFile:
        if not os.path.isfile(self.path) or _stamp(self.path) != self.stamp:
            raise InputError(
                f"{self.path}: a worker finds no such file, or another one; workers need the "
                "n-best files, unchanged, at the same paths"
            )
        return open_input(self.path, self.encoding, closing)._replace(name=self.name)


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


@contextmanager
def _reusing_memory() -> Iterator[None]:
    """Dask tells glibc to hand freed memory back at once. Every batch would then fault its pages
    in anew, which doubles the time of reading, so that setting is suspended meanwhile."""
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not trim.isdecimal() or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_TRIM_THRESHOLD, 8 * BATCH_BYTES)
    libc.mallopt(_M_MMAP_THRESHOLD, 2 * BATCH_BYTES)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, int(trim))
        libc.mallopt(_M_MMAP_THRESHOLD, int(os.environ.get("MALLOC_MMAP_THRESHOLD_", 128 << 10)))


@dataclass(eq=False, repr=False)
class ReadShare:
    """One worker's task. `sets` run parallel to the job's sources and say whose files each has."""

    job: bytes  # pickled, so that the scheduler does not load the features' models too
    files: list[list[_File]]
    sets: list[int]
    max_memory: int | str | None
    version: str
    topic: str  # under which it reports its progress

    def __call__(self, worker: distributed.Worker) -> tuple[Shards, Sequence[ShardReport]]:
        if self.version != __version__:
            raise ListnetError(f"a worker has listnet-fast {__version__}, not {self.version}")
        threads = worker.state.nthreads
        budget = Budget.of(self.max_memory, worker.memory_manager.memory_limit)
        job: Job = pickle.loads(self.job)
        progress = start_on_worker([x for x, _ in job.feature_set.models], worker, self.topic)
        with ExitStack() as closing, _reusing_memory():
            opened = {
                k: tuple(file.open(closing) for file in self.files[k]) for k in set(self.sets)
            }
            pairs = zip(job.sources, self.sets, strict=True)
            job = job._replace(sources=[replace(part, files=opened[k]) for part, k in pairs])
            return build_within(job, budget, threads, progress)


def _portable(part: Source) -> Source:
    """The part without open files, and with its sentences in arrays of their own."""

    def copied(sentences: TextLists | None) -> TextLists | None:
        return sentences and TextLists.concatenate([sentences])

    references, sources = copied(part.references), copied(part.source_sentences)
    return replace(part.portable(), references=references, source_sentences=sources)


def _connect(address: str | distributed.deploy.Cluster) -> distributed.Client:
    if isinstance(address, str) and not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler is empty, expected an address such as tcp://host:8786")
    try:
        return distributed.Client(address, timeout=dask.PATIENCE, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"--scheduler {address}: cannot connect ({error})") from None


def build_on_workers(
    job: Job, sets: Sequence[Input], storage: Storage, progress: Progress
) -> tuple[Shards, Sequence[ShardReport]]:
    # A source that reads no open file has its lists in memory, and they travel with it.
    files = [
        [_File.of(path, given.encoding) for path in given.nbest_paths] if source.files else []
        for given, source in zip(sets, job.sources, strict=True)
    ]
    with ExitStack() as closing:
        client = storage.scheduler
        if not isinstance(client, distributed.Client):
            client = _connect(client)
            closing.callback(client.close)
        with relayed(client, progress) as topic:
            cluster = dask.Cluster(client, _tasks(client, job, files, storage, topic))
        progress("reading", job.size, job.size)
        reports = cluster.ask("reports", (), [])
        weakref.finalize(cluster, closing.pop_all().close)
    return dask.DaskShards(cluster, list(map(len, reports))), [
        x for share in reports for x in share
    ]


def _tasks(
    client: distributed.Client, job: Job, files: list[list[_File]], storage: Storage, topic: str
) -> dict[str, dask.Task]:
    """One task for each worker, with a stretch of the lists in proportion to its threads."""
    workers = dask.workers_of(client)
    threads = np.cumsum(list(workers.values()))
    parts = job.parts(int(threads[-1]))
    sizes = np.array([part.size for part in parts])
    owners = np.searchsorted(threads / threads[-1], (sizes.cumsum() - sizes / 2) / sizes.sum())
    firsts = [source.first for source in job.sources]
    tasks: dict[str, dask.Task] = {}
    for owner, address in enumerate(workers):
        if stretch := [_portable(parts[i]) for i in np.flatnonzero(owners == owner)]:
            sets = (np.searchsorted(firsts, [part.first for part in stretch], "right") - 1).tolist()
            share = distributed.protocol.pickle.dumps(job._replace(sources=stretch))
            tasks[address] = ReadShare(share, files, sets, storage.max_memory, __version__, topic)
    return tasks
