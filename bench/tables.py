"""Reading tables, records and systems' files: from opening them to parsed batches."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from listnet_fast.formats.input import Input

from .formats import Line, lines_of, pace, read, within_memory, write_lines
from .harness import Row, Setup, calling

SYSTEMS = 10
MAX_MEMORY = 250  # MB
FEATURES = [f"f{k}" for k in range(14)]
NESTED = {"text": "text", "score": "score", "feature": FEATURES}
FLAT = NESTED | {"id": "id"}

Rows = list[dict[str, Any]]


def _rows(lines: list[Line], times: int) -> Rows:
    """The lists so many times, under new ids."""
    step = lines[-1].id + 1
    rows = [
        {"id": x.id, "text": x.text, "score": float(x.total)}
        | dict(zip(FEATURES, map(float, x.values), strict=True))
        for x in lines
    ]
    return [row | {"id": row["id"] + turn * step} for turn in range(times) for row in rows]


def _lists(rows: Rows) -> Iterator[Rows]:
    return (list(group) for _, group in groupby(rows, itemgetter("id")))


def _records(rows: Rows) -> Iterator[str]:
    for group in _lists(rows):
        yield json.dumps({key: [row[key] for row in group] for key in ("text", "score", *FEATURES)})


def _responses(rows: Rows) -> Iterator[str]:
    for group in _lists(rows):
        messages = ({"role": "assistant", "content": row["text"]} for row in group)
        choices = [{"index": k, "message": message} for k, message in enumerate(messages)]
        yield json.dumps(
            {"custom_id": f"q{group[0]['id']}", "response": {"body": {"choices": choices}}}
        )


def _parquet(path: Path, rows: Rows) -> Input:
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), path)
    return Input(path, fields=FLAT)


def _csv(path: Path, rows: Rows, delimiter: str = ",") -> Input:
    options = pyarrow.csv.WriteOptions(delimiter=delimiter)
    pyarrow.csv.write_csv(pa.Table.from_pylist(rows), path, options)
    return Input(path, fields=FLAT)


def _systems(path: Path, rows: Rows) -> Input:
    texts = [row["text"] for row in rows[: len(rows) // SYSTEMS * SYSTEMS]]
    paths = [path.with_suffix(f".{k}") for k in range(SYSTEMS)]
    return Input(systems=[write_lines(x, texts[k::SYSTEMS]) for k, x in enumerate(paths)])


WRITERS: dict[str, Callable[[Path, Rows], Input]] = {
    "Parquet": _parquet,
    "CSV": _csv,
    "TSV": partial(_csv, delimiter="\t"),
    "flat JSON lines": lambda path, rows: Input(
        write_lines(path, map(json.dumps, rows)), fields=FLAT
    ),
    "one record per prompt": lambda path, rows: Input(
        write_lines(path, _records(rows)), fields=NESTED
    ),
    "a JSON array": lambda path, rows: Input(
        write_lines(path, [f"[{', '.join(_records(rows))}]"]), fields=NESTED
    ),
    "batch output": lambda path, rows: Input(write_lines(path, _responses(rows))),
    "one file per system": _systems,
}


def _memory(setup: Setup, name: str, rows: Rows) -> Row:
    """The file is larger than the bound. The score stands in for a target."""
    table, step, path = pa.Table.from_pylist(rows), rows[-1]["id"] + 1, setup.folder / "huge"
    ids = table["id"].to_numpy()
    table = pa.concat_tables(table.set_column(0, "id", [ids + k * step]) for k in range(2))
    if name == "CSV":
        pyarrow.csv.write_csv(table, path)
    else:
        pyarrow.parquet.write_table(table, path, compression="none", use_dictionary=False)
    fields = ["id=id", "text=text", "target=score", *(f"feature={x}" for x in FEATURES)]
    options = ["--nbest", str(path), *(f"--field={x}" for x in fields)]
    return within_memory(setup, name, [path], options, MAX_MEMORY)


def _systems_memory(setup: Setup, rows: Rows) -> Row:
    """The files are larger than the bound. The first stands in for the references."""
    paths = _systems(setup.folder / "huge", rows * 3).nbest_paths
    options = ["--systems", *map(str, paths), "--ref", str(paths[0]), "--trust-refs"]
    return within_memory(setup, "files of systems", paths, options, MAX_MEMORY)


def rows(setup: Setup) -> Iterator[Row]:
    lines = lines_of(setup.small.nbest)
    small, large = _rows(lines, 1), _rows(lines, 10)
    for name, write in WRITERS.items():
        files = write(setup.folder / "small", small), write(setup.folder / "large", large)
        sides = [calling(partial(read, x)) for x in files]
        if name == "Parquet":
            moses = write_lines(setup.folder / "large.nbest", _as_moses(lines, large))
            sides.append(calling(partial(read, Input(moses))))
        once, tenfold, *theirs = setup.race(*sides)
        if theirs:
            yield Row.of("Read Parquet", tenfold, "Moses format", theirs[0], 1)
        else:
            yield Row(f"Read {name}", pace(tenfold, files[1]).seconds, "100 MB/s", 10, 1, "s/GB")
        yield Row.of(f"Read ten times as much: {name}", tenfold, "12 times once", once.times(12), 1)
    for name in ("CSV", "Parquet"):
        yield _memory(setup, name, large)
    yield _systems_memory(setup, large)


def _as_moses(lines: list[Line], rows: Rows) -> Iterator[str]:
    for number, row in enumerate(rows):
        line = lines[number % len(lines)]._replace(id=row["id"])
        yield line.bars(line.features, line.total)
