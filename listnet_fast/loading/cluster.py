"""Reading on the workers of a Dask cluster, which see the n-best files at the same paths."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import __version__
from ..errors import InputError, ListnetError
from ..executors import dask
from ..executors.base import Shards
from ..executors.budget import Budget, allowed_memory
from ..formats.nbest import Input, as_paths, open_nbest
from ..formats.source import Source
from ..formats.streams import InputFile, name_of, open_input
from ..progress import Progress, quiet
from ..texts import Groups
from . import Job, Notes, Storage
from .bounded import build_within

import distributed  # isort: skip  (executors/dask.py says what to do if it is missing)


class _Files(NamedTuple):
    """How a worker opens the n-best files of one set, and knows them for the right ones."""

    files: Input
    in_place: bool  # whether they are read as they stand, with nothing to unpack or convert
    stamps: list[tuple[int, int]]

    @classmethod
    def of(cls, files: Input, source: Source) -> _Files:
        for path in as_paths(files.nbest):
            if path == "-" or not os.path.isfile(path):
                raise InputError(f"{name_of(path)}: workers cannot read a pipe; give them a file")
        nbest, refs = ([*map(os.path.realpath, as_paths(x))] for x in (files.nbest, files.refs))
        in_place = all(
            os.path.samestat(os.fstat(file.handle.fileno()), os.stat(path))
            for file, path in zip(source.files, nbest, strict=True)
        )
        bare = files._replace(nbest=nbest, refs=refs, src=None, targets=None, features={})
        return cls(bare, in_place, list(map(_stamp, nbest)))

    def open(self, closing: ExitStack, threads: int) -> tuple[InputFile, ...]:
        paths = as_paths(self.files.nbest)
        for path, stamp in zip(paths, self.stamps, strict=True):
            if not os.path.isfile(path) or _stamp(os.fspath(path)) != stamp:
                raise InputError(
                    f"{path}: a worker finds no such file, or another one; workers need the "
                    "n-best files, unchanged, at the same paths"
                )
        if self.in_place:
            return tuple(open_input(path, self.files.encoding, closing) for path in paths)
        return open_nbest(self.files, closing, threads).files


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


class _Order:
    """What one worker is to read. It is no tuple, because Dask searches tuples for tasks."""

    def __init__(self, job: Job, files: list[_Files], sets: list[int], storage: Storage) -> None:
        self.job, self.files, self.sets = job, files, sets  # `sets` run parallel to the sources
        self.max_memory, self.version = storage.max_memory, __version__


def _read(order: _Order) -> dask.Share:
    if order.version != __version__:
        raise ListnetError(f"a worker has listnet-fast {__version__}, not {order.version}")
    worker = distributed.get_worker()
    threads, allowed = worker.state.nthreads, worker.memory_manager.memory_limit
    budget = Budget.of(order.max_memory, allowed or allowed_memory())
    with ExitStack() as closing:
        opened = {number: order.files[number].open(closing, threads) for number in set(order.sets)}
        sources = [
            replace(source, files=opened[number])
            for source, number in zip(order.job.sources, order.sets, strict=True)
        ]
        return dask.Share(
            *build_within(order.job._replace(sources=sources), budget, threads, quiet)
        )


def _portable(part: Source) -> Source:
    """The part without open files, and without the sentences of other parts."""

    def own(groups: Groups | None) -> Groups | None:
        return groups and groups.take(np.arange(len(groups)))

    return replace(part, files=(), references=own(part.references), sources=own(part.sources))


def _connect(address: str) -> distributed.Client:
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler is empty, expected an address such as tcp://host:8786")
    try:
        return distributed.Client(address, timeout=dask.PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: cannot connect ({error})") from None


def build_on_workers(
    job: Job, sets: Sequence[Input], storage: Storage, progress: Progress
) -> tuple[Shards, Sequence[Notes]]:
    files = [_Files.of(*pair) for pair in zip(sets, job.sources, strict=True)]
    with ExitStack() as closing:
        client = storage.scheduler
        if isinstance(client, str):
            client = _connect(client)
            closing.callback(client.close)
        cluster = dask.Cluster(client, _submit(client, job, files, storage))
        cluster.locate()
        progress("reading", job.size, job.size)
        notes = cluster.ask("notes", (), [])
        weakref.finalize(cluster, closing.pop_all().close)
    return dask.DaskShards(cluster, list(map(len, notes))), [n for own in notes for n in own]


def _submit(
    client: distributed.Client, job: Job, files: list[_Files], storage: Storage
) -> list[distributed.Future]:
    """One task for each worker, with a stretch of the lists in proportion to its threads."""
    workers = dask.workers_of(client)
    threads = np.cumsum(list(workers.values()))
    parts = job.parts(int(threads[-1]))
    sizes = np.array([part.size for part in parts])
    owners = np.searchsorted(threads / threads[-1], (sizes.cumsum() - sizes / 2) / sizes.sum())
    firsts = [source.first for source in job.sources]
    futures = []
    for owner, address in enumerate(workers):
        if own := [_portable(parts[i]) for i in np.flatnonzero(owners == owner)]:
            sets = (np.searchsorted(firsts, [part.first for part in own], "right") - 1).tolist()
            order = _Order(job._replace(sources=own), files, sets, storage)
            futures.append(
                client.submit(_read, order, pure=False, workers=address, allow_other_workers=True)
            )
    return futures
