"""CSV and TSV. Every cell is read as text, so that none is changed by a guess at its type."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from ..._kernels.parsing import MAX_LINE
from ...errors import InputError
from ..base import Opening
from ..head import Head
from .columns import Column
from .database import Database, literal
from .fields import fields_of
from .table import Record, Table, batch_records

_DELIMITERS = ",;\t|"
_HEADER_ROWS, _HEADER_BYTES = 64, 1 << 17  # within which the header must lie
_BUFFER_BYTES = 8 << 20
_BARE_QUOTES = re.compile(rb'\t[^"\t\n]+"[^"\t\n]+"')  # which CSV would have doubled
_NAME = re.compile(r" ?[^\W\d][^\s,;|]*( [^\s,;|]+){0,2} ?")


def _first_rows(head: Head, delimiter: str) -> list[list[str]]:
    text = io.StringIO(head.data[:_HEADER_BYTES].decode(errors="replace"), newline="")
    rows: list[list[str]] = []
    with suppress(csv.Error):  # DuckDB will report it
        rows.extend(islice(csv.reader(text, delimiter=delimiter), _HEADER_ROWS))
    return rows


def _find_header(head: Head, count_names: Callable[[list[str]], int]) -> tuple[str, int] | None:
    """The delimiter and the earliest row with which the most names are found.

    DuckDB's own detection settles on one column as soon as a row has a cell too many.
    """
    best, found = 0, None
    for delimiter in _DELIMITERS:
        for number, row in enumerate(_first_rows(head, delimiter)):
            if (count := count_names(row)) > best:
                best, found = count, (delimiter, number)
    return found


def _likely_names(row: list[str]) -> int:
    """For listing the columns in a message, where no field shows the header."""
    cells = [cell for cell in row if cell]
    return len(cells) if all(map(_NAME.fullmatch, cells)) else 0


class CsvTable(Table):
    unit = "data row"
    delimiter: str

    def __init__(self, head: Head, opening: Opening) -> None:
        self.name, self._database = head.file.name, Database(head.file, opening)
        self.starts_with_bom = os.pread(head.file.handle.fileno(), 3, 0) == codecs.BOM_UTF8
        names = {x.strip().lower() for xs in fields_of(opening.input).values() for x in xs}
        found = _find_header(head, lambda row: len(names & {x.strip().lower() for x in row}))
        found = found or _find_header(head, _likely_names)
        if found is None:
            raise InputError(f"{self.name}: found neither JSON nor a header with names of columns")
        self.delimiter, self._above = found
        self.suffix = ".tsv" if self.delimiter == "\t" else ".csv"
        self._header, *self._first_rows = _first_rows(head, self.delimiter)[self._above :]
        self._keys: list[str] = []
        for name in self._header:
            self._keys.append(f"{name}_{len(self._keys) + 1}" if name in self._keys else name)
        self._cells = [f"c{place}" for place in range(len(self._keys))]  # their names in SQL
        self._record_bytes = 2 * len(head.data) / (head.data.count(b"\n") + 1)
        self._quote, self._buffer_bytes = '"', 0 if opening.bounded else _BUFFER_BYTES
        if self.delimiter == "\t" and not self._has_valid_quotes(head):
            self._quote = ""

    def _has_valid_quotes(self, head: Head) -> bool:
        """Scripts write tab-separated texts as they are, so that a quote is just a character."""
        if _BARE_QUOTES.search(head.data):
            return False
        try:
            list(self._query("count(*)", 1, ""))
        except InputError as error:
            return "quote" not in str(error)
        return True

    def _is_record(self) -> str:
        """The clause that passes over empty rows, and the header where files were joined."""
        if len(self._cells) == 1:
            return ""
        pairs = zip(self._cells, self._header, strict=True)
        differs = " OR ".join(f"coalesce({cell}, '') != {literal(name)}" for cell, name in pairs)
        return f"WHERE coalesce({', '.join(self._cells)}) IS NOT NULL AND ({differs})"

    def _query(self, selected: str, records: int, where: str) -> Iterator[pa.Table]:
        def query(limit: int) -> str:
            rows = self._database.call(
                "read_csv",
                auto_detect=False,
                columns=dict.fromkeys(self._cells, "VARCHAR"),
                delim=self.delimiter,
                quote=self._quote,
                escape=self._quote,
                header=True,
                skip=self._above,
                max_line_size=limit,
                buffer_size=max(2 * limit, self._buffer_bytes),
            )
            return f"SELECT {selected} FROM {rows} {where}"

        return self._database.batches_within(query, records, MAX_LINE)

    def _columns(self, keys: Sequence[str], records: int) -> Iterator[pa.Table]:
        selected = ", ".join(self._cells[self._keys.index(key)] for key in keys)
        for batch in self._query(selected, records, self._is_record()):
            yield batch.rename_columns(keys)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(key, pa.string()) for key in self._keys])

    def sample(self, broad: bool = False) -> Iterator[Record]:
        yield dict.fromkeys(self._keys)
        for row in self._first_rows:
            if len(row) == len(self._keys):
                yield {key: cell or None for key, cell in zip(self._keys, row, strict=True)}

    def batches(
        self, texts: Sequence[Column], numbers: Sequence[Column], scale: int
    ) -> Iterator[pa.Table]:
        keys = self.single_keys(self._header, [*texts, *numbers])
        return self._columns(keys, batch_records(self._record_bytes, scale))

    def whole_batches(self) -> Iterator[pa.Table]:
        return self._columns(self._keys, batch_records(self._record_bytes))
