"""CSV and TSV. Every cell is read as text, so that none is changed by a guess at its type."""

from __future__ import annotations

import codecs
import csv
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from ..._kernels.parsing import MAX_LINE
from ...errors import InputError, quoted
from ..base import Opening
from ..head import Head
from .columns import Column
from .database import Database, identifier, literal
from .fields import fields_of
from .table import SAMPLE_RECORDS, Record, Table, batch_records, keys_of

_DELIMITERS = ",;\t|"
_HEADER_ROWS, _HEADER_BYTES = 50, 1 << 17  # within which the header must lie


def _first_rows(head: Head, delimiter: str) -> list[list[str]]:
    text = io.StringIO(head.data[:_HEADER_BYTES].decode(errors="replace"), newline="")
    rows: list[list[str]] = []
    with suppress(csv.Error):  # DuckDB will report it
        rows.extend(islice(csv.reader(text, delimiter=delimiter), _HEADER_ROWS))
    return rows


def _named_header(head: Head, names: set[str]) -> tuple[str, int] | None:
    """The delimiter and the row with which the most of the named columns are found."""
    best, found = 0, None
    for delimiter in _DELIMITERS:
        for number, row in enumerate(_first_rows(head, delimiter)):
            count = len(names & {cell.strip().lower() for cell in row})
            if count > best:
                best, found = count, (delimiter, number)
    return found


def _likely_header(head: Head, database: Database) -> tuple[str, int]:
    """For listing the columns: DuckDB's delimiter, and the first row that is nearly full."""
    sniffed = database.call(
        "sniff_csv", quote='"', escape='"', comment="", ignore_errors=True, strict_mode=False
    )
    delimiter = next(database.batches(f"SELECT Delimiter FROM {sniffed}", 1))[0][0].as_py()
    filled = [sum(map(bool, row)) for row in _first_rows(head, delimiter)] or [0]
    enough = max(sorted(filled)[len(filled) // 2] - 1, min(max(filled), 2))
    return delimiter, next(number for number, count in enumerate(filled) if count >= enough)


class CsvTable(Table):
    unit = "data row"
    delimiter: str

    def __init__(self, head: Head, opening: Opening) -> None:
        self.name, self._database = head.file.name, Database(head.file, opening.threads)
        self.starts_with_bom = os.pread(head.file.handle.fileno(), 3, 0) == codecs.BOM_UTF8
        names = {x.strip().lower() for xs in fields_of(opening.input).values() for x in xs}
        found = _named_header(head, names) or _likely_header(head, self._database)
        self.delimiter, self._above = found
        self.suffix = ".tsv" if self.delimiter == "\t" else ".csv"
        rows = _first_rows(head, self.delimiter)
        if not rows:
            raise InputError(f"{self.name}: found no header with the names of the columns")
        self._header = rows[self._above]
        self._keys: list[str] = []
        for name in self._header:
            self._keys.append(f"{name}_{len(self._keys) + 1}" if name in self._keys else name)
        self._record_bytes = 2 * len(head.data) / (head.data.count(b"\n") + 1)
        self._quote = '"'
        if self.delimiter == "\t" and not self._has_valid_quotes():
            self._quote = ""

    def _has_valid_quotes(self) -> bool:
        """Scripts write tab-separated texts as they are, so that a quote is just a character."""
        try:
            list(self._query("count(*)", 1))
        except InputError as error:
            return "quote" not in str(error)
        return True

    def _query(self, selected: str, records: int) -> Iterator[pa.Table]:
        """Empty rows are passed over, as is the header where files were joined."""
        cells = [f"c{place}" for place in range(len(self._keys))]
        differs = (
            f"coalesce({cell}, '') != {literal(name)}"
            for cell, name in zip(cells, self._header, strict=True)
        )
        wanted = f"WHERE coalesce({', '.join(cells)}) IS NOT NULL AND ({' OR '.join(differs)})"

        def query(limit: int) -> str:
            rows = self._database.call(
                "read_csv",
                auto_detect=False,
                columns=dict.fromkeys(cells, "VARCHAR"),
                delim=self.delimiter,
                quote=self._quote,
                escape=self._quote,
                header=True,
                skip=self._above,
                max_line_size=limit,
                buffer_size=2 * limit,
            )
            return f"SELECT {selected} FROM {rows} {wanted if len(cells) > 1 else ''}"

        return self._database.batches_within(query, records, MAX_LINE)

    def _columns(self, keys: Sequence[str], records: int | None = None) -> Iterator[pa.Table]:
        selected = ", ".join(identifier(f"c{self._keys.index(key)}") for key in keys)
        for batch in self._query(selected, records or batch_records(self._record_bytes)):
            yield batch.rename_columns(keys)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(key, pa.string()) for key in self._keys])

    def sample(self, broad: bool = False) -> Iterator[Record]:
        yield dict.fromkeys(self._keys)
        for batch in islice(self._columns(self._keys, 4 * SAMPLE_RECORDS), 1):
            yield from batch.to_pylist()

    def batches(self, texts: Sequence[Column], numbers: Sequence[Column]) -> Iterator[pa.Table]:
        keys = keys_of(texts, numbers)
        for key in keys:
            if self._header.count(key) > 1:
                raise InputError(f"{self.name}: there is more than one column named {quoted(key)}")
        return self._columns(keys)

    def whole_batches(self) -> Iterator[pa.Table]:
        return self._columns(self._keys)
