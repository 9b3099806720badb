"""Reading the lists of speech recognisers and of LightGBM: the small list, once and tenfold."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from listnet_fast.formats.input import Input

from .formats import read, within_memory
from .harness import Row, Setup, calling

JOBS = 4
MAX_MEMORY = 120  # MB


class Hypothesis(NamedTuple):
    utterance: str
    rank: int
    text: str
    values: list[str]  # of the features
    total: str


def _hypotheses(nbest: Path, copies: int) -> Iterator[Hypothesis]:
    rows = [line.split("|||") for line in nbest.read_text("utf-8").split("\n") if line]
    for copy in range(copies):
        for key, lines in groupby(rows, lambda row: int(row[0])):
            for rank, (_, text, features, total) in enumerate(lines, 1):
                values = [word for word in features.split() if not word.endswith("=")]
                utterance = f"{1000 + copy}-{key:06d}"
                yield Hypothesis(utterance, rank, text.strip(), values, total.strip())


def _write(path: Path, lines: Iterable[object]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _kaldi(folder: Path, rows: Sequence[Hypothesis]) -> Input:
    costs = {
        name: _write(folder / name, (f"{x.utterance}-{x.rank} {x.values[k]} " for x in rows))
        for k, name in enumerate(["ac_cost", "lm_cost"])
    }
    text = _write(folder / "text", (f"{x.utterance}-{x.rank} {x.text} " for x in rows))
    return Input(text, features=costs)


def _espnet(folder: Path, rows: Sequence[Hypothesis]) -> Input:
    by_folder = defaultdict(list)
    for x in rows:
        by_folder[f"logdir/output.{int(x.utterance[-6:]) % JOBS + 1}/{x.rank}best_recog"].append(x)
    for name, held in by_folder.items():
        _write(folder / name / "text", (f"{x.utterance} {x.text}" for x in held))
        _write(folder / name / "score", (f"{x.utterance} tensor({x.total})" for x in held))
    return Input(folder)


def _mlm_scoring(folder: Path, rows: Sequence[Hypothesis]) -> Input:
    document: dict[str, dict[str, object]] = defaultdict(dict)
    for x in rows:
        document[x.utterance][f"hyp_{x.rank}"] = {"score": float(x.total), "text": x.text}
    return Input(_write(folder / "am.json", [json.dumps(document, indent=2, sort_keys=True)]))


def _lightgbm(folder: Path, rows: Sequence[Hypothesis]) -> Input:
    _write(folder / "rank.query", (len(list(x)) for _, x in groupby(x.utterance for x in rows)))
    features = (" ".join(f"{k}:{value}" for k, value in enumerate(x.values, 1)) for x in rows)
    return Input(_write(folder / "rank", (f"{len(line) % 5} {line}" for line in features)))


WRITERS: dict[str, Callable[[Path, Sequence[Hypothesis]], Input]] = {
    "Kaldi's text with two files of costs": _kaldi,
    "ESPnet's folder": _espnet,
    "mlm-scoring's JSON": _mlm_scoring,
    "LightGBM": _lightgbm,
}


def rows(setup: Setup) -> Iterator[Row]:
    sets = [list(_hypotheses(setup.small.nbest, copies)) for copies in (1, 10)]
    inputs = {
        name: [write(setup.folder / f"{write.__name__}{len(x)}", x) for x in sets]
        for name, write in WRITERS.items()
    }
    firsts = (f"{x.utterance} {x.text}" for x in sets[1] if x.rank == 1)
    references = _write(setup.folder / "references", firsts)
    del sets  # or Python's collector would walk them while JSON is parsed
    for name, pair in inputs.items():
        once, tenfold = setup.race(*(calling(partial(read, files)) for files in pair))
        gigabytes = sum(Path(path).stat().st_size for path in pair[1].paths) / 1e9
        yield Row(f"Read {name}", tenfold.seconds / gigabytes, "100 MB/s", 10, 1, "s/GB")
        yield Row.of(
            f"Read {name}, ten times the size", tenfold, "once, × 10", once.times(10), 10 / 12
        )
    for name in ("ESPnet's folder", "mlm-scoring's JSON"):
        files = inputs[name][1]
        options = ["--nbest", str(files.nbest), "--ref", str(references), "--metric", "wer"]
        yield within_memory(setup, name, files.paths, options, MAX_MEMORY)
