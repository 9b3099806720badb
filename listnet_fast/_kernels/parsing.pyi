from collections.abc import Sequence
from typing import Any

from .._support.arrays import Bytes, Doubles, Flags, Ints
from .._support.texts import TextLists, Texts
from ..formats.text.layout import Layout
from .names import Names

MAX_LINE: int
MAX_TEXT: int
MAX_WORDS: int
CLEANING: dict[str, int]
STYLES: dict[str, int]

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

def scan(
    file: int, first: int, last: int, style: str, per_source: int = 0, before: int = 0
) -> tuple[bytes, bytes, bytes, int]:
    """Indexes the lines that start in a range.

    It returns the buffers of three arrays, and the number of lines. The arrays are the data and the
    offsets of the ids' `Texts`, and the runs as (id, offset, line, rows).
    Lines without ids come `per_source` to a list, and `before` of them precede the range.
    """

def read_extents(files: Ints, offsets: Ints, sizes: Ints) -> Bytes:
    """Extents of open files, end to end and with slack."""

def cut_runs(files: Ints, extents: Ints, wanted: Ints, style: str) -> Ints:
    """Each run's (offset, size, rows), cut to its first `wanted` hypotheses, or for 0 its last."""

def survey(field: bytes, most: int = ...) -> tuple[list[tuple[bytes, int, str, bool]], bool]:
    """The (label, width, mark, glued) of a field's first groups, and whether nothing else came."""

def first_record(lines: bytes, layout: Layout) -> tuple[bytes, bytes, bytes] | None:
    """The features, total and target of the first hypothesis, unless it is faulty. Not for bars."""

def collect(data: Bytes, list_starts: Ints, key: str) -> TextLists:
    """The strings that each list's JSON lines hold under "references" or "source"."""

def check_texts(texts: Texts) -> None:
    """Raises a `Fault` whose place is the first text that is past the limits, or no UTF-8."""

def clean(texts: Texts, cleaning: int) -> Texts:
    """The texts without the marks in `cleaning`, a sum of values of `CLEANING`."""

class Parser:
    """Parses pieces of one file, one after another; src_c/parse.h explains the arrays."""

    sparse_names: Names

    def __init__(
        self,
        layout: Layout,
        labels: Texts,
        groups: Sequence[tuple[int, bool, str]],
        cleaning: int,
        given_width: int,
        width: int,
        keep_total: bool,
        total_matters: bool,
        inline_targets: bool = False,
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
        with_spans: bool = False,
    ) -> dict[str, Any]: ...
