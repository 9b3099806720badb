from collections.abc import Sequence
from typing import Any

from ..arrays import Bytes, Doubles, Flags, Ints
from ..texts import Texts
from .names import Names

MAX_LINE: int
MAX_TEXT: int
MAX_WORDS: int
CLEANING: dict[str, int]

class Fault(Exception):
    """Bad input. `place` is a count of lines from `scan`, and a byte position from `parse`."""

    kind: str
    place: int
    label: bytes
    token: bytes
    group: int
    found: int
    expected: int

    def __init__(self, kind: str) -> None: ...

def scan(file: int, first: int, last: int) -> tuple[Texts, Ints, int]:
    """The ids, the runs (id, offset, line, rows) and the number of lines that start in a range."""

def read_extents(files: Ints, offsets: Ints, sizes: Ints) -> Bytes:
    """Extents of open files, end to end and with slack."""

def survey(field: bytes) -> tuple[list[tuple[bytes, int, str, bool]], bool]:
    """The (label, width, mark, glued) of a field's groups, and whether that was all of it."""

class Parser:
    """Parses pieces of one file, one after another; src_c/parse.h explains the arrays."""

    sparse_names: Names

    def __init__(
        self,
        layout: tuple[int, int, int],
        labels: Texts,
        groups: Sequence[tuple[int, bool, str]],
        cleaning: int,
        given_width: int,
        width: int,
        keep_total: bool,
        total_matters: bool,
    ) -> None:
        """A group is (width, required, mark). Rows hold groups, given values, and last a total."""

    def missed(self) -> Flags:
        """Which groups some line so far has lacked."""

    def parse(
        self,
        data: Bytes,
        list_starts: Ints,
        list_lines: Ints,
        given: Doubles | None = None,
        given_targets: Doubles | None = None,
        marked: bool = False,
    ) -> dict[str, Any]: ...
