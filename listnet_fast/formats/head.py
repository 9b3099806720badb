"""The start of a file, from which its format is recognised."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence

from ..errors import at
from .streams import LONE_CR, NOT_UTF8, PARQUET, InputFile, ends_lines_with_cr

NUMBER = rb"[-+]?(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity|nan))"

_BYTES, _LINES = 1 << 20, 32  # fairseq starts with a long log


class Head:
    """`data` is the first megabyte, and `lines` are its first lines that are not blank."""

    def __init__(self, file: InputFile, per_source: int | None, has_fields: bool = False) -> None:
        self.file, self.per_source, self.has_fields = file, per_source, has_fields
        data = os.pread(file.handle.fileno(), _BYTES, 0)
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) and ".xls" in file.name.lower():
            raise at(file.name, 1, "this is an Excel workbook; save its sheet as CSV in UTF-8")
        if data.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
            raise at(file.name, 1, "this is an Arrow or Feather file; save the table as Parquet")
        if b"\0" in data[:4]:
            raise at(file.name, 1, NOT_UTF8)
        if ends_lines_with_cr(data) and not (has_fields or data.startswith(PARQUET)):
            raise at(file.name, 1, LONE_CR)
        self.data = data.removeprefix(codecs.BOM_UTF8)
        lines = self.data.lstrip(b"\r\n").split(b"\n", _LINES)[:_LINES]
        self.lines = [line for line in lines if line.strip()] or [b""]

    @property
    def is_whole_file(self) -> bool:
        return self.file.size <= _BYTES

    def share(self, pattern: bytes) -> float:
        return share(pattern, self.lines)


def share(pattern: bytes, lines: Sequence[bytes]) -> float:
    """The share of the lines in which the pattern is found."""
    search = re.compile(pattern).search
    return sum(search(line) is not None for line in lines) / max(len(lines), 1)
