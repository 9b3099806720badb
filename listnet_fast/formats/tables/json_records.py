"""JSON with keys of the user's choice: an array of records, or records one after another."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..._support.arrays import Ints
from ...errors import InputError, quoted
from ..base import Opening
from ..head import Head
from ..streams import InputFile, spool
from .columns import Column
from .database import Database, identifier
from .documents import as_record, records_in
from .fields import fields_of
from .table import SAMPLE_RECORDS, Record, Table, batch_records
from .values import flags_of, taken, values_of

MAX_RECORD = 1 << 28

_SAMPLE_BYTES, _BROAD_BYTES = 1 << 18, 32 << 20

Shape = dict[str, Any]  # the keys of an object; None is the key of an array's items


class JsonTable(Table):
    unit = "record"

    def __init__(self, head: Head, opening: Opening) -> None:
        self.name, file = head.file.name, head.file
        if os.pread(file.handle.fileno(), 3, 0) == codecs.BOM_UTF8:
            file = spool(file.name, _after_bom(file), opening.closing)
        self._database = Database(file, opening)
        has_array_lines = re.match(rb"\s*\[[^\n]*\]\s*\n\[", head.data) is not None
        self._are_arrays = has_array_lines or re.match(rb'\s*\[\s*[\["]', head.data) is not None
        is_one_array = not has_array_lines and re.match(rb"\s*\[\s*[\[{]", head.data) is not None
        self.suffix = ".json" if is_one_array else ".jsonl"
        self._layout = "array" if is_one_array else "unstructured"
        is_record = re.compile(rb"\s*[\[{][^\r]*[\]}]\s*$").match
        if not is_one_array and all(map(is_record, head.lines[:2])):
            self._layout = "newline_delimited"
        self._record_bytes = 0.0
        if not is_one_array and not re.search(rb"[\r\n][{[]", head.data.strip()):
            self._unfold(opening)

    def _unfold(self, opening: Opening) -> None:
        """If the file is one object that holds the records, they are read from a copy."""
        texts = next(self._read("read_json_objects", 2, "LIMIT 2"))[0].to_pylist()
        fields = fields_of(opening.input)
        if len(texts) == 1 and (records := records_in(self._parsed(texts[0]), fields)):
            lines = (f"{json.dumps(record)}\n".encode() for record in records)
            self._database = Database(spool(self.name, lines, opening.closing), opening)
            self._layout, self.suffix = "newline_delimited", ".json"

    def _read(
        self, function: str, size: int, clause: str = "", **options: Any
    ) -> Iterator[pa.Table]:
        def query(limit: int) -> str:
            limited = options | {"format": self._layout, "maximum_object_size": limit}
            return f"FROM {self._database.call(function, **limited)} {clause}"

        return self._database.batches_within(query, size, MAX_RECORD)

    def sample(self, broad: bool = False) -> Iterator[Record]:
        size, numbers = 0, count(1)
        clause = "" if broad else f"LIMIT {SAMPLE_RECORDS}"
        for batch in self._read("read_json_objects", SAMPLE_RECORDS, clause):
            for text, number in zip(batch[0].to_pylist(), numbers, strict=False):
                size += len(text)
                self._record_bytes = size / number
                yield self._parsed(text)
                if size > (_BROAD_BYTES if broad else _SAMPLE_BYTES):
                    return
            if not broad:
                return

    def batches(
        self, texts: Sequence[Column], numbers: Sequence[Column], scale: int
    ) -> Iterator[pa.Table]:
        """DuckDB spells out an array or an object where a text is asked for.

        So if some text looks like one, a second pass finds out whether it is a text.
        """
        kinds = [(x, "VARCHAR" if _is_picked(x) else "DOUBLE") for x in numbers]
        doubtful: list[Column] = []
        for batch in self._typed([*kinds, *((column, "VARCHAR") for column in texts)], scale):
            doubtful += [x for x in texts if x not in doubtful and _container_in(batch, x) >= 0]
            yield batch
        first = 0
        for batch in (
            self._typed([(column, "JSON") for column in doubtful], scale) if doubtful else ()
        ):
            for column in doubtful:
                if (record := _container_in(batch, column)) >= 0:
                    cause = "is an array or an object here, and a single value in earlier records"
                    raise self.error(first + record, f"{quoted(column.name)} {cause}")
            first += len(batch)

    def _typed(self, kinds: Sequence[tuple[Column, str]], scale: int) -> Iterator[pa.Table]:
        """These columns, with their values in these types of SQL."""
        shapes: Shape = {}
        for column, kind in kinds:
            _add(shapes, column, kind)
        return self._read(
            "read_json",
            batch_records(self._record_bytes, scale),
            columns={key: _sql_type(shape) for key, shape in shapes.items()},
            records="false" if self._are_arrays else "true",
        )

    def whole_batches(self) -> Iterator[pa.Table]:
        return self._read("read_json_objects", batch_records(self._record_bytes))

    def records_of(self, batch: pa.Table, places: Ints) -> list[Record]:
        return list(map(self._parsed, taken(batch[0], places).to_pylist()))

    def _parsed(self, text: str) -> Record:
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name}: {quoted(text)} is not valid JSON: {error}") from None
        return as_record(record)


def _after_bom(file: InputFile) -> Iterator[bytes]:
    for start in range(len(codecs.BOM_UTF8), file.size, 1 << 20):
        yield os.pread(file.handle.fileno(), 1 << 20, start)


def _is_picked(column: Column) -> bool:
    """Whether it is one item of an array, whose other items may be texts."""
    return any(isinstance(step, int) for step in column.steps)


def _container_in(batch: pa.Table, column: Column) -> int:
    """The first record in which the column starts like an array or an object, or -1."""
    values = values_of(batch, column)
    found = flags_of(pc.or_(pc.starts_with(values.items, "["), pc.starts_with(values.items, "{")))
    return values.record_of(int(found.argmax())) if found.any() else -1


def _add(shapes: dict[Any, Any], column: Column, kind: str) -> None:
    *outer, last = (step if isinstance(step, str) else None for step in column.steps)
    for step in outer:
        if not isinstance(shapes.get(step), dict):
            shapes[step] = {}
        shapes = shapes[step]
    shapes[last] = kind


def _sql_type(shape: dict[Any, Any] | str) -> str:
    if isinstance(shape, str):
        return shape
    if None in shape:
        return f"{_sql_type(shape[None])}[]"
    return f"STRUCT({', '.join(f'{identifier(k)} {_sql_type(x)}' for k, x in shape.items())})"
