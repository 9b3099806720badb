"""Marked records as CSV, TSV, JSON, JSON lines or Parquet."""

from __future__ import annotations

import codecs
import csv
import io
import json
import math
import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ..._support.arrays import Bytes
from ...errors import InputError, counted, note
from ..streams import Path
from .marking import Marked
from .table import Record

_SUFFIX = re.compile(r"(\.(?:csv|tsv|json|jsonl|parquet))(\.(gz|bz2|xz|zst))?$")
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")  # how a cell starts that a spreadsheet would compute
_NUMBER = re.compile(r" *[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)? *", re.ASCII)

_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def written(marked: Marked, out: Path) -> Iterator[Bytes]:
    """In the kind of file that the name `out` shows, and otherwise in that of the input."""
    found = _SUFFIX.search(os.fspath(out).lower())
    suffix = found[1] if found else marked.origin.tables[0].suffix
    if suffix == ".parquet":
        pieces = _parquet(marked)
    elif suffix in (".csv", ".tsv"):
        pieces = _delimited(marked, suffix)
    else:
        pieces = _json(marked, as_array=suffix == ".json")
    return (np.frombuffer(piece, np.uint8) for piece in pieces)


def _schema(marked: Marked) -> pa.Schema | None:
    """That of the marked records, if the tables have one in common."""
    schema, *others = (table.schema for table in marked.origin.tables)
    if schema is None or any(other is None or not other.equals(schema) for other in others):
        return None
    kept = [column for column in schema if column.name not in marked.added]
    return pa.schema([*kept, *marked.added.items()])


def _json(marked: Marked, as_array: bool) -> Iterator[bytes]:
    before = "[\n"
    for records in filter(None, marked.records):
        lines = map(_as_json, records)
        text = before + ",\n".join(lines) if as_array else "\n".join(lines) + "\n"
        yield text.encode(errors="backslashreplace")
        before = ",\n"
    if as_array:
        yield b"\n]\n"


def as_arrow(marked: Marked) -> Iterator[pa.Table]:
    """Records without a schema are all looked at first, to find their keys and types."""
    try:
        if (schema := _schema(marked)) is None:
            yield pa.Table.from_struct_array(pa.array(list(chain.from_iterable(marked.records))))
            return
        for records in filter(None, marked.records):
            yield pa.Table.from_pylist(records, schema)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"the records do not fit into typed columns ({error}); write JSON"
        ) from None


def _parquet(marked: Marked) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    tables, file = as_arrow(marked), io.BytesIO()
    first = next(tables)
    try:
        with pq.ParquetWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
    except pa.ArrowException as error:
        raise InputError(
            f"the records cannot be written as Parquet ({error}); write JSON"
        ) from None
    yield file.getvalue()


class _Cells:
    """Spells values. A text that a spreadsheet would take for a formula gets a ' before it."""

    def __init__(self, decimal_mark: str) -> None:
        self._decimal_mark, self.guarded = decimal_mark, 0

    def __call__(self, value: Any) -> str:
        if isinstance(value, float):
            value = "" if math.isnan(value) else repr(value).replace(".", self._decimal_mark)
        elif isinstance(value, list | dict | bool):
            value = _as_json(value)
        text = "" if value is None else str(value)
        if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            self.guarded += 1
            return f"'{text}"
        return text


class _Line:
    """The file of a `csv.writer` whose `writerow` returns the line.

    The writer quotes only the line breaks that are in its own line ending, so it is given both.
    """

    def write(self, line: str) -> str:
        return line.removesuffix("\r\n") + "\n"


def _delimited(marked: Marked, suffix: str) -> Iterator[bytes]:
    table, schema, batches = marked.origin.tables[0], _schema(marked), marked.records
    delimiter = table.delimiter if table.suffix == suffix else None
    writer = csv.writer(_Line(), delimiter=delimiter or {".csv": ",", ".tsv": "\t"}[suffix])
    if schema is None:
        batches = list(batches)
        names = list({key: None for record in chain.from_iterable(batches) for key in record})
    else:
        names = schema.names
    spell = _Cells("," if table.has_decimal_commas else ".")

    def lines(records: list[Record]) -> bytes:
        rows = (writer.writerow([spell(record.get(name)) for name in names]) for record in records)
        return "".join(rows).encode(errors="backslashreplace")

    header = lines([{name: name for name in names}])
    yield codecs.BOM_UTF8 + header if table.starts_with_bom else header
    yield from map(lines, batches)
    if spell.guarded:
        cells = counted(spell.guarded, "cell starts", "cells start")
        note(f"{cells} like a formula and got a ' in front; --out FILE.jsonl keeps texts exactly")
