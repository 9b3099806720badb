"""MERT, MIRA, a million sparse features and the stand-in programs, against Moses' own."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import data
from .data import Corpus
from .harness import Command, Row, Setup, extractor, kbmira, ours, train


def sparse_corpus(folder: Path, features: int = 1_000_000, non_zeros: int = 50) -> Corpus:
    """1,000 lists of 100. Every feature is equally frequent, which is the worst case for caches."""
    plain, random = data.made(folder, runs=1, lists=1000), np.random.default_rng(0)
    lines = plain.nbest.read_text().splitlines(keepends=True)
    numbers = random.permutation(np.arange(len(lines) * non_zeros) % features)
    corpus = plain._replace(nbest=folder / "sparse.nbest")
    with corpus.nbest.open("w") as nbest:
        for line, row in zip(lines, numbers.reshape(len(lines), -1), strict=True):
            head, _, total = line.rpartition(" |||")
            nbest.write(f"{head}{''.join(f' WT_{k}= 1' for k in row.tolist())} |||{total}")
    return corpus


def mert(programs: Path, folder: Path, width: int) -> Command:
    """The call that follows `extractor`: from zero weights and 20 random points, on two threads."""
    (folder / "init.opt").write_text("".join(f"{x} " * width + "\n" for x in (0, 0, 1)))
    files = ("--ffile", "features.dat", "--scfile", "scores.dat", "--ifile", "init.opt")
    return [programs / "mert", "-d", width, *files, "-n", 20, "-r", 1, "--threads", 2]


def _dense(setup: Setup, moses: Path, name: str, corpus: Corpus, least: int) -> Iterator[Row]:
    folder, width, stand_ins = setup.folder, corpus.width, setup.folder / "stand-ins"
    setup.process(ours("moses-bin", stand_ins), once=True)

    def tuners(programs: Path) -> list[Command]:
        miras = [kbmira(programs, folder, width, epochs) for epochs in (60, 300)]
        return [mert(programs, folder, width), *miras]

    methods = ("mert", "kbmira --epochs 60", "kbmira --epochs 300")
    for method, tuner, stand_in in zip(methods, tuners(moses), tuners(stand_ins), strict=True):
        theirs, mine, standing_in = setup.race(
            setup.running(extractor(moses, corpus), tuner),
            setup.running(train(corpus, "--method", *method.split())),
            setup.running(extractor(stand_ins, corpus), stand_in),
        )
        against = f"Moses extractor + {method.split()[0]}"
        yield Row.of(f"`train --method {method}`, {name} list", mine, against, theirs, 10)
        yield Row.of("the same through `moses-bin`", standing_in, against, theirs, least)


def _sparse(setup: Setup, moses: Path) -> Iterator[Row]:
    corpus = sparse_corpus(setup.folder)
    for epochs, methods in (
        (60, ["--l2 0.01", "--method kbmira --epochs 60"]),
        (300, ["--method kbmira --epochs 300"]),
    ):
        theirs, *runs = setup.race(
            setup.running(
                extractor(moses, corpus), kbmira(moses, setup.folder, corpus.width, epochs)
            ),
            *(setup.running(train(corpus, *options.split())) for options in methods),
        )
        for options, run in zip(methods, runs, strict=True):
            work = f"`train {options}`, a million sparse features"
            yield Row.of(work, run, f"Moses extractor + kbmira, {epochs} epochs", theirs, 10)


def rows(setup: Setup) -> Iterator[Row]:
    if not setup.moses:
        print("rivals: skipped, because every row needs --moses", file=sys.stderr)
        return
    yield from _dense(setup, setup.moses, "small", setup.small, 5)
    yield from _dense(setup, setup.moses, "large", setup.large, 10)
    yield from _sparse(setup, setup.moses)
