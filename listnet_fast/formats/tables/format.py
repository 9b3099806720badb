"""Recognises the files that are read as tables."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...errors import InputError, ListnetError
from ..base import FileFormat, Opening, Source
from ..head import NUMBER, Head
from ..streams import PARQUET

if TYPE_CHECKING:
    from .table import Table


def require_libraries(name: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise ListnetError(
                f"{name} is read as a table, which needs {module}: "
                "run pip install '.[tables]' in the checkout"
            )


def open_frame(opening: Opening) -> Source:
    """The lists of a table in memory."""
    require_libraries("a data frame", "pyarrow")
    from .arrow import MemoryTable
    from .reading import read_tables

    return read_tables([MemoryTable(opening.input.nbest)], (), opening)


class TableFormat(FileFormat):
    takes_fields = True
    libraries: tuple[str, ...] = ("duckdb", "pyarrow")

    @abstractmethod
    def table(self, head: Head, opening: Opening) -> Table:
        """The file as its library reads it."""

    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        require_libraries(heads[0].file.name, *self.libraries)
        from .reading import read_tables

        for head in heads:
            if not head.data.strip():
                raise InputError(f"{head.file.name}: the file is empty")
        tables = [self.table(head, opening) for head in heads]
        return read_tables(tables, tuple(head.file for head in heads), opening)


class Parquet(TableFormat):
    libraries = ("pyarrow",)

    def detect(self, head: Head) -> bool:
        return head.data.startswith(PARQUET)

    def table(self, head: Head, opening: Opening) -> Table:
        from .arrow import ParquetTable

        return ParquetTable(head.file, opening.threads)


class Json(TableFormat):
    """An array of records, or records one after another, with keys of the user's choice."""

    def detect(self, head: Head) -> bool:
        if not re.match(rb'\s*((\[\s*){0,2}\{\s*"|\[\s*"|\[\s*\[\s*[-\d"\[])', head.data):
            return False
        return head.has_fields or (head.per_source is None and not _are_our_lines(head))

    def table(self, head: Head, opening: Opening) -> Table:
        from .json_records import JsonTable

        return JsonTable(head, opening)


def _are_our_lines(head: Head) -> bool:
    """Whether they are meant as JSON lines with an "id" and a "text", though they may be broken."""
    records = []
    for line in head.lines:
        with suppress(ValueError, RecursionError):
            records.append(json.loads(line, strict=False))
    if not records or not re.match(rb'\s*\{\s*"', head.lines[0]):
        return re.match(rb'\s*\{\s*"id"[^[]*"text"', head.lines[0]) is not None
    return any(
        isinstance(record, dict) and "id" in record and not isinstance(record.get("text", []), list)
        for record in records
    )


class Csv(TableFormat):
    """With commas, semicolons, tabs or bars between the cells."""

    def detect(self, head: Head) -> bool:
        is_named_so = re.search(r"\.[ct]sv(\.\w+)?$", head.file.name.lower()) is not None
        # NeMo's "text<TAB>score" has no header, and needs --per-source.
        scored = rb"\t *(%b|tensor\(.*\))\s*$|^[^\t]*\t\s*$" % NUMBER
        return head.has_fields or (is_named_so and not re.search(scored, head.lines[0]))

    def table(self, head: Head, opening: Opening) -> Table:
        from .delimited import CsvTable

        return CsvTable(head, opening)
