"""DuckDB, set up to read one open file and nothing else."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

import duckdb
import pyarrow as pa

from ...errors import InputError, at, counted, printable
from ..base import Opening
from ..streams import NOT_UTF8, InputFile

_SMALL_RECORD = 1 << 20  # bytes
_BLANK_LINE = re.compile(r"on Line: (\d+)\nOriginal Line:\s*\nExpected Number of Columns")
_CELLS = re.compile(r"on Line: (\d+).*Expected Number of Columns: (\d+) Found: (\d+)", re.DOTALL)


def literal(value: Any) -> str:
    """A string, number, truth value or dictionary in SQL."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(x)}" for k, x in value.items()) + "}"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _RecordTooLong(InputError):
    pass


class UntidyLines(InputError):
    """Line ends of several kinds, or a line of only spaces, neither of which DuckDB reads."""


class Database:
    """The file goes by its descriptor, so that its name is never taken as a pattern or a URL."""

    def __init__(self, file: InputFile, opening: Opening) -> None:
        self._name, self._path = file.name, f"/dev/fd/{file.handle.fileno()}"
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "threads": opening.threads,
        }
        self._connection = opening.closing.enter_context(duckdb.connect(config=config))

    def call(self, function: str, **options: Any) -> str:
        """A table function applied to the file."""
        named = "".join(f", {name} = {literal(value)}" for name, value in options.items())
        return f"{function}('{self._path}'{named})"

    def batches(self, query: str, records: int) -> Iterator[pa.Table]:
        """The result, so many records at a time."""
        try:
            with self._connection.cursor() as connection:
                connection.execute("SET enable_progress_bar = false")
                for batch in connection.sql(query).to_arrow_reader(records):
                    yield pa.Table.from_batches([batch])
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise self._error(str(error)) from None

    def batches_within(
        self, query: Callable[[int], str], records: int, most: int, done: int = 0
    ) -> Iterator[pa.Table]:
        """For a query that takes a limit to the size of a record, which may be up to `most`.

        DuckDB's buffers grow with that limit, so it is raised only when a record is past it.
        The first `done` records are passed over.
        """
        limit = _SMALL_RECORD
        while limit <= most:
            try:
                rest = f"OFFSET {done}" if done else ""  # which DuckDB reads on one thread
                for batch in self.batches(f"{query(limit)} {rest}", records):
                    done += len(batch)
                    yield batch
                return
            except _RecordTooLong:
                limit *= 16
        raise InputError(f"{self._name}: a record is longer than the limit of {most >> 20} MiB")

    def _error(self, message: str) -> InputError:
        """Without DuckDB's advice, which is about options of its own."""
        if re.search("invalid unicode|utf-8 encod|invalid utf-8", message[:2000], re.IGNORECASE):
            return InputError(f"{self._name}: {NOT_UTF8}")
        if re.search("maximum_object_size|Maximum line size|Parallel CSV Reader", message):
            return _RecordTooLong(f"{self._name}: a record is too long")
        if "reached an invalid state" in message:
            return UntidyLines(
                f"{self._name}: some lines end in CRLF and others in LF; use only one"
            )
        if found := _BLANK_LINE.search(message):
            return UntidyLines(f"{self._name}:{found[1]}: the line has only spaces; remove it")
        if found := _CELLS.search(message):
            cause = f"the row has {counted(int(found[3]), 'cell')}, and the header {found[2]}"
            cure = "quote texts that hold the delimiter"
            if int(found[3]) < int(found[2]):
                cure = "complete or remove it, and quote texts that hold line breaks"
            return at(self._name, int(found[1]), f"{cause}; {cure}")
        cause = re.split(r"\n+(?:Possible|Try |The search space)| Try ", message)[0]
        cause = re.sub(r"^.*?(Input|Conversion) Error: ", "", cause, count=1)
        cause = cause.replace(f' in file "{self._path}"', "").strip()
        cause = re.sub(r"(Malformed JSON), at byte \d+ in ", r"\1 in or just before ", cause)
        cause = cause.replace("input length is 0", "a comma is followed by no record")
        lines = [line[:160] for line in cause.splitlines() if line.strip()]
        return InputError(f"{self._name}: {printable('; '.join(lines[:2] + lines[2:][-1:]))}")
