"""The commands on lists of unusual shapes, against their own pace on the large list."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .data import vocabulary
from .harness import Command, Row, Setup, ours

_BYTES = 320_000_000  # as in the large list, so that start-up weighs the same
_DRAWN_BYTES = 16_000_000  # the rest are copies under other ids


class Shape(NamedTuple):
    size: int  # hypotheses in a list
    words: int = 20
    width: int = 4  # dense features
    style: str = ".6g"
    references: int = 1
    space: str = " "  # between words; without one they are Chinese characters
    changed: float = 0.25  # the share of a text's words that are drawn anew
    one_list: bool = False


SHAPES = {
    "five-best lists": Shape(5),
    "one list": Shape(20_000, words=36, width=14, one_list=True),
    "1,000 dense features": Shape(50, width=1000),
    "500-word hypotheses": Shape(50, words=500),
    "eight loose 1,500-word answers": Shape(8, words=1500, width=1, changed=0.7),
    "four references": Shape(100, words=25, width=14, references=4),
    "17-digit numbers": Shape(100, width=14, style=".17g"),
    "Chinese text": Shape(100, words=30, space=""),
}


def _lists(shape: Shape) -> Iterator[tuple[list[str], list[str]]]:
    """Each list's references, and its lines after their id. All its texts are variants of one
    sentence, and the first feature counts the words that differ."""
    random = np.random.default_rng(0)
    han = [chr(0x4E00 + k) for k in range(3000)]
    known = np.array(vocabulary(random) if shape.space else han, object)
    numbers, rows = " ".join([f"%{shape.style}"] * shape.width), shape.references + shape.size
    while True:
        drawn = known[(len(known) ** random.random((rows, shape.words))).astype(int) - 1]
        changed = random.random(drawn.shape) < shape.changed
        texts = list(map(shape.space.join, np.where(changed, drawn, drawn[0])))
        x = -random.gamma(4, 3, (rows, shape.width))
        x[:, 0] -= 3 * changed.sum(axis=1)
        totals = x.sum(axis=1)
        order = shape.references + np.argsort(-totals[shape.references :])
        lines = [
            f"{texts[k]} ||| F= {numbers % tuple(x[k].tolist())} ||| {totals[k]:g}\n" for k in order
        ]
        yield texts[: shape.references], lines


def _word(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "ABCDEFGHIJ"))


def made(folder: Path, shape: Shape) -> tuple[Path, list[Path]]:
    """The n-best file and the files of references."""
    lists, size = [], 0
    for references, lines in _lists(shape):
        lists.append((references, [b"", *map(str.encode, lines)]))
        size += sum(map(len, lists[-1][1]))
        if shape.one_list or size >= _DRAWN_BYTES:
            break
    nbest, written = folder / "shape.nbest", []
    with nbest.open("wb") as file:
        for number in count():
            references, lines = lists[number % len(lists)]
            # A copy gets a word of its own, or it would be a repeat, or the same sentence again.
            start = f"{0 if shape.one_list else number} ||| {_word(number)} "
            file.write(start.encode().join(lines))
            written.append(references)
            if file.tell() >= _BYTES:
                break
    refs = [folder / f"shape.ref{k}" for k in range(shape.references)]
    for k, path in enumerate(refs):
        sentences = written[:1] if shape.one_list else written
        path.write_text("".join(f"{_word(i)} {x[k]}\n" for i, x in enumerate(sentences)), "utf-8")
    return nbest, refs


def _commands(nbest: Path, refs: list[Path], model: str) -> dict[str, Command]:
    return {
        "train": ours("train", "--nbest", nbest, "--ref", *refs, "--out", model),
        "rescore": ours("rescore", "--nbest", nbest, "--model", model),
        "score": ours("score", "--nbest", nbest, "--ref", *refs),
    }


def rows(setup: Setup) -> Iterator[Row]:
    large = setup.large
    usual = _commands(large.nbest, [large.ref], "model.json")
    for name, shape in SHAPES.items():
        nbest, refs = made(setup.folder, shape)
        for command, argv in _commands(nbest, refs, "shape.json").items():
            mine, theirs = setup.race(setup.running(argv), setup.running(usual[command]))
            mine = mine.times(1e9 / nbest.stat().st_size)
            theirs = theirs.times(1e9 / large.nbest.stat().st_size)
            yield Row.of(f"`{command}`, {name}", mine, "the large list", theirs, 1 / 3, "s/GB")
