"""The commands on lists of unusual shapes, against their own pace on the large list."""

from __future__ import annotations

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from .data import Corpus, vocabulary
from .harness import Command, Row, Setup, ours

# Name: lists, hypotheses in each, words in each, features, their format, the space between words.
SHAPES = {
    "100,000 five-best lists": (100_000, 5, 20, 4, ".6g", " "),
    "one list of 100,000": (1, 100_000, 30, 14, ".6g", " "),
    "1,000 dense features": (200, 50, 20, 1000, ".6g", " "),
    "500-word hypotheses": (500, 50, 500, 4, ".6g", " "),
    "17-digit numbers": (2000, 100, 20, 14, ".17g", " "),
    "Chinese text": (3000, 100, 30, 4, ".6g", ""),
}


def made(
    folder: Path, lists: int, size: int, words: int, width: int, style: str, space: str
) -> Corpus:
    """A hypothesis is the reference with random words replaced; its first feature counts them."""
    random = np.random.default_rng(0)
    known = np.array(
        vocabulary(random) if space else [chr(0x4E00 + k) for k in range(3000)], object
    )
    corpus = Corpus(folder / "shape.nbest", folder / "shape.ref", width)
    numbers = " ".join([f"%{style}"] * width)
    with (
        corpus.nbest.open("w", encoding="utf-8") as nbest,
        corpus.ref.open("w", encoding="utf-8") as ref,
    ):
        for number in range(lists):
            drawn = known[(len(known) ** random.random((size + 1, words))).astype(int) - 1]
            wrong = random.random((size, words)) < 0.25
            x = -random.gamma(4, 3, (size, width))
            x[:, 0] -= 3 * wrong.sum(axis=1)
            ref.write(space.join(drawn[0]) + "\n")
            texts = np.where(wrong, drawn[1:], drawn[0])
            for k in np.argsort(-x.sum(axis=1)):
                values = numbers % tuple(x[k].tolist())
                nbest.write(
                    f"{number} ||| {space.join(texts[k])} ||| F= {values} ||| {x[k].sum():g}\n"
                )
    return corpus


COMMANDS: dict[str, Callable[[Corpus], Command]] = {
    "train": lambda c: ours("train", "--nbest", c.nbest, "--ref", c.ref, "--out", "model.json"),
    "rescore": lambda c: ours("rescore", "--nbest", c.nbest, "--model", "model.json"),
    "score": lambda c: ours("score", "--nbest", c.nbest, "--ref", c.ref),
}


def rows(setup: Setup) -> Iterator[Row]:
    def paces(corpus: Corpus, size: int) -> dict[str, float]:
        return {
            name: setup.process(argv(corpus)).seconds * 1e9 / size
            for name, argv in COMMANDS.items()
        }

    def compared(shape: str, corpus: Corpus, size: int) -> Iterator[Row]:
        for name, pace in paces(corpus, size).items():
            yield Row(
                f"`{name}`, {shape}, {size / 1e6:.0f} MB",
                pace,
                "the large list",
                usual[name],
                None,
                "s/GB",
            )

    size = setup.large.nbest.stat().st_size
    usual = paces(setup.large, size)
    packed = setup.folder / "large.nbest.gz"
    packed.write_bytes(gzip.compress(setup.large.nbest.read_bytes(), 3))
    yield from compared("gzip", setup.large._replace(nbest=packed), size)
    for shape, arguments in SHAPES.items():
        corpus = made(setup.folder, *arguments)
        yield from compared(shape, corpus, corpus.nbest.stat().st_size)
