"""train, rescore and SGD against Moses and the NumPy reference."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from listnet_fast._kernels.descent import Descent
from listnet_fast.formats.batch import Batch
from listnet_fast.lists.shard import Shard
from listnet_fast.reference import passes as reference
from listnet_fast.solvers.sgd import schedule

from .data import Corpus
from .harness import Command, Row, Setup, calling, extractor, kbmira, ours, train

_MOSES = "Moses extractor + kbmira"
_UNCHECKED = "--trust-refs", "--trust-texts"


def _against_moses(
    setup: Setup, moses: Path, corpus: Corpus, works: dict[str, tuple[Command, float]]
) -> Iterator[Row]:
    """Each work is a command and its target."""
    peer = setup.running(extractor(moses, corpus), kbmira(moses, setup.folder, corpus.width))
    theirs, *runs = setup.race(peer, *(setup.running(command) for command, _ in works.values()))
    for (work, (_, target)), run in zip(works.items(), runs, strict=True):
        yield Row.of(work, run, _MOSES, theirs, target)


def _training(setup: Setup) -> Iterator[Row]:
    large, small = setup.large, setup.small
    if setup.moses:
        works = {
            "`train`, large list": (train(large), 100),
            "the same, gzipped for us alone": (train(setup.gzipped), 70),
            "`train --add auto`, large list": (train(large, "--add", "auto"), 25),
        }
        yield from _against_moses(setup, setup.moses, large, works)
        works = {
            "`train`, small list": (train(small), 25),
            "`train --add auto`, small list": (train(small, "--add", "auto"), 1),
        }
        yield from _against_moses(setup, setup.moses, small, works)
    mine, numpy = setup.race(
        setup.running(train(large)), setup.running(train(large, "--backend", "numpy"))
    )
    yield Row.of("`train`, large list", mine, "`--backend numpy`", numpy, 40, binding=True)
    yield Row("`train`, large list, peak memory", mine.megabytes, "the limit", 250, 1, "MB")


def _variants(setup: Setup) -> Iterator[Row]:
    large, rescore = setup.large, partial(ours, "rescore", "--model", "model.json", "--nbest")
    commands = (
        train(large),
        rescore(large.nbest),
        rescore(large.nbest, *_UNCHECKED, "--trust-model"),
        train(large, *_UNCHECKED),
        train(large, "--tokenize", "13a"),
    )
    trained, rescored, rescored_unchecked, unchecked, tokenised = setup.race(
        *map(setup.running, commands)
    )
    yield Row.of("`train --tokenize 13a`, large list", tokenised, "`none`", trained, 1 / 1.3)
    yield Row.of("`train`, large list", trained, "no checks", unchecked, 1 / 1.05)
    yield Row.of("`rescore`, large list", rescored, "no checks", rescored_unchecked, 1 / 1.05)
    yield Row.of("`rescore`, large list", rescored, "`train`", trained, 1)
    small = setup.process(rescore(setup.small.nbest), once=True).megabytes
    work = "`rescore`, large list, peak memory"
    yield Row(work, rescored.megabytes, "the small list", small, None, "MB")


def _descent(setup: Setup) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for lists, size, width, target in ((900, 100, 14, 10), (2000, 300, 30, 4)):
        dense = random.uniform(-1, 1, (lists * size, width))
        batch = Batch.from_arrays(np.arange(lists + 1) * size, dense)
        gains = batch.dense @ random.normal(size=width) + 3 * random.normal(size=lists * size)
        shard = Shard.of(batch, gains[None].astype(np.float32), gains, np.arange(len(gains)))

        def descend(kind: type, shard: Shard = shard) -> None:
            state = kind(shard, np.zeros(len(shard.dense)), np.empty(0, np.int64), 1.0)
            for batches, rates in schedule(len(shard.ids), 100_000, 10, 0.1, 0, 2000):
                state.run(batches, rates, 0.0)

        mine, theirs = setup.race(
            calling(partial(descend, Descent)), calling(partial(descend, reference.Descent))
        )
        work = f"100,000 SGD batches, {lists:,} × {size} × {width}"
        yield Row.of(work, mine, "float32 NumPy", theirs, target, binding=True)


def rows(setup: Setup) -> Iterator[Row]:
    yield from _training(setup)
    yield from _variants(setup)
    yield from _descent(setup)
