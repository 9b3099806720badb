"""CSV and TSV. Every cell is read as text, so that none is changed by a guess at its type."""

from __future__ import annotations

import codecs
import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, tee

import pyarrow as pa

from ..._kernels.parsing import MAX_LINE
from ...errors import InputError
from ..base import Opening
from ..head import NUMBER, Head
from ..streams import spool
from .columns import UNNAMED, Column
from .database import Database, UntidyLines, literal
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


def _even_delimiter(head: Head) -> str:
    """For a table without a header: that which gives nearly all rows the same number of cells."""
    for delimiter in "\t,;":
        widths = [len(row) for row in _first_rows(head, delimiter) if row]
        if widths and widths[0] > 1 and widths.count(widths[0]) > 0.9 * len(widths):
            return delimiter
    raise InputError(f"{head.file.name}: found neither JSON nor a header with names of columns")


def _layout(head: Head, names: set[str]) -> tuple[str, int, bool]:
    """The delimiter, the rows above the table, and whether it has a header. `names` are fields'."""
    if found := _find_header(head, lambda row: len(names & {x.strip().lower() for x in row})):
        return *found, True
    if names and all(re.fullmatch(rf"{UNNAMED}\d+", name) for name in names):
        return _even_delimiter(head), 0, False
    # From here on, it is only to list the columns in a message.
    if found := _find_header(head, _likely_names):
        return *found, True
    delimiter = _even_delimiter(head)
    first = _first_rows(head, delimiter)[0]
    return delimiter, 0, not any(re.fullmatch(NUMBER, cell.encode()) for cell in first)


class CsvTable(Table):
    unit = "data row"
    delimiter: str

    def __init__(self, head: Head, opening: Opening) -> None:
        self.name, self._database = head.file.name, Database(head.file, opening)
        self._opening, self._descriptor = opening, head.file.handle.fileno()
        self.starts_with_bom = os.pread(self._descriptor, 3, 0) == codecs.BOM_UTF8
        names = {x.strip().lower() for xs in fields_of(opening.input).values() for x in xs}
        self.delimiter, self._above, self._has_header = _layout(head, names)
        self.suffix = ".tsv" if self.delimiter == "\t" else ".csv"
        rows = _first_rows(head, self.delimiter)[self._above :]
        if not self._has_header:
            rows.insert(0, [f"{UNNAMED}{k + 1}" for k in range(max(map(len, rows)))])
        self._header, *self._first_rows = rows
        self._keys: list[str] = []
        for name in self._header:
            self._keys.append(f"{name}_{len(self._keys) + 1}" if name in self._keys else name)
        self._cells = [f"c{place}" for place in range(len(self._keys))]  # their names in SQL
        self._record_bytes = 2 * len(head.data) / (max(map(head.data.count, b"\r\n")) + 1)
        self._quote = '"'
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
                header=self._has_header,
                skip=self._above,
                max_line_size=limit,
                buffer_size=max(2 * limit, 0 if self._opening.saves_memory else _BUFFER_BYTES),
            )
            return f"SELECT {selected} FROM {rows} {where}"

        done = 0
        try:
            for batch in self._database.batches_within(query, records, MAX_LINE):
                done += len(batch)
                yield batch
        except UntidyLines as error:
            try:
                copy = spool(self.name, self._tidy_rows(), self._opening.closing)
            except csv.Error:
                raise error from None
            self._database = Database(copy, self._opening)
            yield from self._database.batches_within(query, records, MAX_LINE, done)

    def _tidy_rows(self) -> Iterator[bytes]:
        """Each as it stands, but ending in a line feed, and empty if it is blank."""
        # Latin-1 gives every byte back as it was.
        with open(self._descriptor, encoding="latin-1", newline="", closefd=False) as file:
            file.seek(0)
            lines, again = tee(file)
            rows = csv.reader(lines, delimiter=self.delimiter, quotechar=self._quote or None)
            before = 0
            for _ in rows:
                row = "".join(islice(again, rows.line_num - before)).encode("latin-1")
                before = rows.line_num
                yield row.rstrip(b"\r\n") + b"\n" if row.strip() else b"\n"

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
