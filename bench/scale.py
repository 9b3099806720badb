"""Ten times the large list: in memory, under a bound, from the cache and on Dask."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from listnet_fast import Input, read

from .data import Corpus
from .harness import Row, Run, Setup, train


def repeated(corpus: Corpus, times: int, folder: Path) -> Corpus:
    """The lists so many times over, each time under new ids."""
    copy = Corpus(folder / f"times{times}.nbest", folder / f"times{times}.ref")
    lines = (line.split(b" ", 1) for line in corpus.nbest.read_bytes().splitlines(True))
    lists = [
        (int(number), [b"", *(rest for _, rest in group)])
        for number, group in groupby(lines, lambda line: line[0])
    ]
    references = corpus.ref.read_bytes()
    count = references.count(b"\n")
    with copy.nbest.open("wb") as file:
        for first in range(0, times * count, count):
            file.writelines((b"%d " % (first + number)).join(rests) for number, rests in lists)
    copy.ref.write_bytes(references * times)
    return copy


class _Trainer:
    """Times `train` under options that must not change the model."""

    def __init__(self, setup: Setup, corpus: Corpus) -> None:
        self.setup, self.corpus = setup, corpus
        self.plain = setup.process(train(corpus, "--threads", 2))
        self.model = (setup.folder / "model.json").read_bytes()

    def __call__(self, *options: str, once: bool = False) -> Run:
        run = self.setup.process(train(self.corpus, "--threads", 2, *options), once=once)
        if (self.setup.folder / "model.json").read_bytes() != self.model:
            raise RuntimeError(f"{' '.join(options)} changed the model")
        return run


def _cache(trainer: _Trainer) -> Iterator[Row]:
    folder = trainer.setup.folder / "cache"
    trainer("--cache", str(folder), once=True)
    again = trainer("--cache", str(folder)).seconds
    yield Row("the same again from the cache", again, "from text", trainer.plain.seconds)
    files = Input([trainer.corpus.nbest], [trainer.corpus.ref])

    def open_cache() -> None:
        if not read(files, tokenize="none", cache=folder).counts.cached:
            raise RuntimeError("the cache was not used")

    yield Row("opening that cache", 1000 * trainer.setup.call(open_cache), "the limit", 50, 1, "ms")


def _dask(trainer: _Trainer) -> Iterator[Row]:
    from distributed import Client, LocalCluster

    local = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **local) as cluster,
        Client(cluster) as client,
    ):
        options = "--scheduler", cluster.scheduler_address
        whole = trainer(*options).seconds
        yield Row(
            "the same on two Dask workers", whole, "2 threads", trainer.plain.seconds, 1 / 1.5
        )
        _, victim = client.run(os.getpid).popitem()
        threading.Timer(whole / 2, os.kill, (victim, signal.SIGKILL)).start()
        killed = trainer(*options, once=True).seconds
        yield Row("the same with one killed midway", killed, "no kill", whole)


def rows(setup: Setup) -> Iterator[Row]:
    large = setup.process(train(setup.large, "--threads", 2)).seconds
    trainer = _Trainer(setup, repeated(setup.large, 10, setup.folder))
    plain, bounded = trainer.plain.seconds, trainer("--max-memory", "300M")
    yield Row("`train`, ten times the large list", plain, "the large list", large, 1 / 12)
    yield Row("the same under `--max-memory 300M`", bounded.seconds, "in memory", plain, 1 / 2)
    yield Row("its peak memory", bounded.megabytes, "the limit", 330, 1, "MB")
    yield from _cache(trainer)
    if find_spec("distributed"):
        yield from _dask(trainer)
    else:
        print("Dask is not installed, so its rows are skipped", file=sys.stderr)
    trainer.corpus.nbest.unlink()
