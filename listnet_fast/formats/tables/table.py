"""What a library's reader provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import pyarrow as pa

from ..._support.arrays import Ints
from ...errors import InputError, quoted
from .columns import Column
from .values import taken

Record = dict[str, Any]

SAMPLE_RECORDS = 64
_BATCH_BYTES = 2 << 20


def batch_records(record_bytes: float, scale: int = 1) -> int:
    """How many records of this size to take at a time. Later ones may be much larger."""
    return scale * int(min(max(_BATCH_BYTES // max(record_bytes, 1), 1), 1 << 14))


class Table(ABC):
    """Records that can be gone through several times.

    Attributes:
        fastest_scale: Of its batches, where memory allows it.
        name: For messages.
        suffix: That of the kind of file that it is written as, unless the output's name has one.
        delimiter: Between its cells, if it is text with rows.
        has_decimal_commas: Whether a number with one has been read.
        starts_with_bom: Whether it has the mark by which Excel knows UTF-8.
    """

    unit: ClassVar[str] = "row"
    fastest_scale: ClassVar[int] = 4
    name: str
    suffix: str
    delimiter: str | None = None
    has_decimal_commas = starts_with_bom = False

    @abstractmethod
    def sample(self, broad: bool = False) -> Iterator[Record]:
        """The first records; with `broad`, as many as it may take to show every column well."""

    @abstractmethod
    def batches(
        self, texts: Sequence[Column], numbers: Sequence[Column], scale: int
    ) -> Iterator[pa.Table]:
        """All records, with at least these columns. Those in `numbers` may come as text too.

        A batch is `scale` times the usual size.
        """

    @abstractmethod
    def whole_batches(self) -> Iterator[pa.Table]:
        """All records with all that they hold, for `records_of`."""

    def records_of(self, batch: pa.Table, places: Ints) -> list[Record]:
        """Those at these places of a whole batch."""
        try:
            records: list[Record] = taken(batch, places).to_pylist()
        except (OverflowError, ValueError) as error:  # such as a date after the year 9999
            raise InputError(f"{self.name}: a value cannot be read ({error})") from None
        return records

    @property
    def schema(self) -> pa.Schema | None:
        """That of every record, if they have one."""
        return None

    def error(self, record: int, cause: str) -> InputError:
        """The error for a record, counted from 0."""
        return InputError(f"{self.name}, {self.unit} {record + 1:,}: {cause}")

    def single_keys(self, names: Sequence[str], columns: Sequence[Column]) -> list[str]:
        """The keys of these columns, none of which may stand twice among the table's `names`."""
        keys = list(dict.fromkeys(column.key for column in columns))
        for key in keys:
            if names.count(key) > 1:
                raise InputError(f"{self.name}: there is more than one column named {quoted(key)}")
        return keys
