"""Tables with a schema: Parquet files, and those of pandas, Arrow and Hugging Face in memory."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InputError, printable
from ..streams import InputFile
from .columns import Column
from .table import SAMPLE_RECORDS, Record, Table, batch_records
from .values import is_array, is_number

_SAMPLE_BYTES = 1 << 18


def _outline(kind: pa.DataType) -> Any:
    """A value of this type in which all that can be missing is."""
    if pa.types.is_struct(kind):
        return {member.name: _outline(member.type) for member in kind}
    return [_outline(kind.value_type)] if is_array(kind) else None


class _TypedTable(Table):
    suffix = ".jsonl"
    fastest_scale = 16
    _record_bytes = 0.0  # until a sample has shown it

    @property
    @abstractmethod
    def schema(self) -> pa.Schema: ...

    @abstractmethod
    def _batches(self, keys: list[str] | None, records: int) -> Iterator[pa.Table]:
        """With these of its own columns, or all, and so many records each."""

    def sample(self, broad: bool = False) -> Iterator[Record]:
        """The schema tells enough of plain numbers, whose first page takes long to decode."""
        yield _outline(pa.struct(self.schema))
        names, numbers = self.schema.names, [x.name for x in self.schema if is_number(x.type)]
        if broad or len(set(names)) < len(names):
            numbers = []
        yield dict.fromkeys(numbers, 0)
        keys = [name for name in names if name not in numbers] if numbers else None
        if (first := next(self._batches(keys, SAMPLE_RECORDS), None)) is not None:
            self._record_bytes = first.nbytes / max(len(first), 1) + 8 * len(numbers)
            count = min(len(first), 1 + int(_SAMPLE_BYTES // (self._record_bytes + 1)))
            yield from self.records_of(first, np.arange(count))

    def batches(
        self, texts: Sequence[Column], numbers: Sequence[Column], scale: int
    ) -> Iterator[pa.Table]:
        keys = self.single_keys(self.schema.names, [*texts, *numbers])
        return self._batches(keys, batch_records(self._record_bytes, scale))

    def whole_batches(self) -> Iterator[pa.Table]:
        return self._batches(None, batch_records(self._record_bytes))


class ParquetTable(_TypedTable):
    def __init__(self, file: InputFile, threads: int) -> None:
        import pyarrow.parquet as pq

        self.name, self._threads = file.name, threads
        with self._naming_faults():
            # Without a buffer it would hold a whole row group, which may be the whole file.
            self._file = pq.ParquetFile(
                pa.OSFile(f"/dev/fd/{file.handle.fileno()}"),
                buffer_size=1 << 16,
                pre_buffer=False,
            )
            self._schema = self._file.schema_arrow

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def _batches(self, keys: list[str] | None, records: int) -> Iterator[pa.Table]:
        with self._naming_faults():
            for batch in self._file.iter_batches(records, None, keys, self._threads > 1):
                yield pa.Table.from_batches([batch])

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            cause = f"the Parquet file is truncated or damaged ({printable(str(error)[:200])})"
            raise InputError(f"{self.name}: {cause}") from None


class MemoryTable(_TypedTable):
    """A data frame, an Arrow table, a Hugging Face data set or a list of dictionaries."""

    name = "the table"

    def __init__(self, table: Any) -> None:
        if isinstance(table, Mapping) and hasattr(table, "with_format"):
            splits = ", ".join(map(repr, table))
            raise InputError(f"the data set has the splits {splits}; give one of them")
        try:
            self._table = _as_arrow(table)
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the table cannot be read: {error}") from None

    @property
    def schema(self) -> pa.Schema:
        return self._table.schema

    def _batches(self, keys: list[str] | None, records: int) -> Iterator[pa.Table]:
        table = self._table if keys is None else self._table.select(keys)
        return (table[start : start + records] for start in range(0, len(table), records))


def _as_arrow(table: Any) -> pa.Table:
    if isinstance(table, list | tuple):
        return pa.Table.from_struct_array(pa.array(table))
    if hasattr(table, "with_format"):  # its own Arrow table ignores `shuffle` and `filter`
        return pa.concat_tables(table.with_format("arrow").iter(1 << 14))
    if hasattr(table, "to_arrow"):  # Polars then gives plain strings, and not views of them
        return table.to_arrow()
    if not hasattr(table, "reset_index"):
        return pa.table(table)
    in_index = [name for name in table.index.names if name is not None and name not in table]
    frame = table.reset_index(in_index) if in_index else table
    columns = [_pandas_column(column) for _, column in frame.items()]
    return pa.table(columns, names=list(map(str, frame.columns)))


def _pandas_column(column: Any) -> pa.Array:
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError):  # such as numbers among texts
        if not column.map(lambda x: x is None or isinstance(x, str | int | float)).all():
            return pa.array([b""] * len(column))  # refused if it is named
        return pa.array(column.astype(str).where(column.notna(), None))
