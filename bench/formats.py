"""Reading each format: the small list's hypotheses, from opening the file to parsed batches."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from listnet_fast._support.parallel import each, thread_count
from listnet_fast.formats.base import BATCH_BYTES
from listnet_fast.formats.batch import Request
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source

from .harness import Row, Run, Setup, calling, ours

PER_SOURCE = 10  # for the formats without ids


class Line(NamedTuple):
    id: int
    text: str
    features: str  # in Moses' style
    total: str

    @property
    def values(self) -> list[str]:
        return [token for token in self.features.split() if not token.endswith("=")]

    @property
    def length(self) -> int:
        return self.text.count(" ") + 2

    def named(self, form: str, first: int = 0) -> str:
        return " ".join(form % pair for pair in enumerate(self.values, first))

    def token_scores(self) -> str:
        return " ".join(f"{-(k * self.id % 97) / 31:.4f}" for k in range(self.length))

    def alignment(self) -> str:
        return " ".join(f"{k}-{k}" for k in range(self.length))

    def bars(self, *fields: str) -> str:
        return " ||| ".join([str(self.id), self.text, *fields])


def _fairseq(x: Line) -> str:
    scored = f"-{x.id}\t{x.total}\t{x.text}\n"
    return f"H{scored}D{scored}P-{x.id}\t{x.token_scores()}"


def _json(x: Line) -> str:
    features = {f"f{k}": float(value) for k, value in enumerate(x.values)}
    members = {"text": x.text, "features": features, "score": float(x.total)}
    return json.dumps({"id": f"doc-{x.id}", **members, "references": [f"sentence {x.id}"]})


def _sockeye(lines: Iterable[Line]) -> Iterator[str]:
    for key, group in groupby(lines, lambda line: line.id):
        texts, scores = zip(*((x.text, [-float(x.total)]) for x in group), strict=True)
        head = {"score": scores[0][0], "scores": scores, "sentence_id": key + 1}
        yield json.dumps(head | {"translation": texts[0], "translations": texts})


BARS: dict[str, Callable[[Line], str]] = {
    "old Moses": lambda x: x.bars(x.features.replace("=", ":"), x.total),
    "unlabelled Moses": lambda x: x.bars(" ".join(x.values), x.total),
    "Marian": lambda x: x.bars(f"F0= {x.values[7]}", x.total),
    "Marian with alignments and word scores": lambda x: x.bars(
        x.alignment(), f"WordScores= {x.token_scores()}", f"F0= {x.values[7]}", x.total
    ),
    "Nematus": lambda x: x.bars(x.total),
    "cdec and Joshua": lambda x: x.bars(x.named("Feature_%d=%s"), x.total),
    "Travatar": lambda x: x.bars(x.total, x.named("f%d=%s")),
    "Phrasal": lambda x: x.bars(x.named("TM:phi.%d: %s"), x.total, x.alignment()),
}
COUNTED: dict[str, Callable[[Line], str]] = {
    "N lines and a score file": lambda x: x.text,
    "OpenNMT": lambda x: f"{x.text}\t{x.total}",
    "CTranslate2": lambda x: f"{x.total} ||| {x.text}",
}
OTHERS: dict[str, Callable[[list[Line]], Iterable[str]]] = {
    "fairseq": partial(map, _fairseq),
    "Sockeye": _sockeye,
    "JSON lines": partial(map, _json),
    "SVMlight": partial(map, lambda x: f"{x.length} qid:{x.id} {x.named('%d:%s', 1)}"),
}


def read(files: Input) -> None:
    threads = thread_count(None)
    with ExitStack() as closing:
        source = open_source(files, closing, threads)
        source.own_sentences("references", threads)
        request = Request(total=source.has_total)
        each(lambda part: sum(map(len, part.batches(request))), source.split(BATCH_BYTES), threads)


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def lines_of(nbest: Path) -> list[Line]:
    lines = filter(None, nbest.read_text("utf-8").split("\n"))
    fields = (re.split(r" +\|\|\| +", line) for line in lines)
    return [Line(int(key), *rest) for key, *rest in fields]


def pace(run: Run, files: Input) -> Run:
    """In seconds per gigabyte."""
    return run.times(1e9 / sum(map(os.path.getsize, files.paths)))


def within_memory(
    setup: Setup, name: str, paths: Iterable[str | os.PathLike[str]], options: list[str], bound: int
) -> Row:
    """The peak of training on these files, with --max-memory at `bound` megabytes."""
    command = ours("train", *options, f"--max-memory={bound}M", "--out", "model.json")
    work = f"Train on {sum(map(os.path.getsize, paths)) / 1e6:.0f} MB of {name}"
    return Row(work, setup.process(command, once=True).megabytes, "--max-memory", bound, 1, "MB")


def rows(setup: Setup) -> Iterator[Row]:
    lines, path = lines_of(setup.small.nbest), setup.folder / "format"

    def against_moses(name: str, files: Input) -> Row:
        both = files, Input(setup.small.nbest)
        other, moses = map(pace, setup.race(*(calling(partial(read, x)) for x in both)), both)
        return Row.of(f"Read {name}", other, "Moses format", moses, 0.5, "s/GB")

    for name, spell in BARS.items():
        yield against_moses(name, Input(write_lines(path, map(spell, lines))))
    whole = lines[: len(lines) // PER_SOURCE * PER_SOURCE]
    scores = write_lines(setup.folder / "scores", (line.total for line in whole))
    for name, spell in COUNTED.items():
        features = {"scores": scores} if "score file" in name else {}
        write_lines(path, map(spell, whole))
        yield against_moses(name, Input(path, features=features, per_source=PER_SOURCE))
    for name, spell_all in OTHERS.items():
        files = Input(write_lines(path, spell_all(lines)))
        run = pace(Run(setup.call(partial(read, files))), files)
        yield Row(f"Read {name}", run.seconds, "100 MB/s", 10, 1, "s/GB")
