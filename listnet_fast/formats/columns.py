"""Files with one number per hypothesis."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence

import numpy as np

from .._kernels.numbers import line_numbers
from .._kernels.words import SLACK
from ..arrays import Doubles, Ints, offsets_of, ranges
from ..errors import InputError, at
from .faults import quoted
from .streams import LONE_CR, NOT_UTF8, Path, name_of, read_chunks

_BLOCK = 1 << 12  # runs that are moved at a time


def _whole_lines(path: Path, encoding: str) -> Iterator[bytes]:
    """A file in pieces that end in a line feed, without the blank lines at its end."""
    rest = b""
    for chunk in read_chunks(path, encoding):
        rest += chunk
        # A run of blank lines is held back as its first few, which is enough to report it.
        filled = len(rest.rstrip())
        cut = rest.rfind(b"\n", 0, filled) + 1
        yield rest[:cut]
        rest = rest[cut : filled + 1024] + (b"\n" if b"\n" in rest[filled + 1024 :] else b"")
    if rest.strip():
        yield rest.rstrip() + b"\n"


def _read_column(path: Path, column: Doubles, encoding: str, finite: bool) -> None:
    name, count = name_of(path), 0
    for lines in _whole_lines(path, encoding):
        lines = lines.replace(codecs.BOM_UTF8, b"") if not lines.isascii() else lines
        values = line_numbers(lines + bytes(SLACK))
        bad = ~np.isfinite(values) if finite else np.isnan(values)
        if bad.any():
            line = int(bad.argmax())
            found = lines.split(b"\n", line + 1)[line].strip()
            cause = f"the line is {quoted(found)}, expected one {'finite ' * finite}number"
            raise at(
                name,
                count + line + 1,
                NOT_UTF8 if b"\0" in found else LONE_CR if b"\r" in found else cause,
            )
        room = column[count : count + len(values)]
        room[:] = values[: len(room)]
        count += len(values)
    if count != len(column):
        raise InputError(
            f"{name}: {count:,} numbers for {len(column):,} hypotheses; expected one each"
        )


def read_columns(
    paths: Sequence[Path], sizes: Ints, order: Ints, encoding: str, finite: bool = False
) -> Doubles:
    """One column per file. Its lines come in runs of these `sizes`, which are put in `order`."""
    starts = offsets_of(sizes)
    table = np.empty((starts[-1], len(paths)))
    in_order = bool((np.diff(order) == 1).all())
    for k, path in enumerate(paths):
        column, done = table[:, k] if in_order else np.empty(len(table)), 0
        _read_column(path, column, encoding, finite)
        for first in () if in_order else range(0, len(order), _BLOCK):
            runs = order[first : first + _BLOCK]
            values = column[ranges(starts[runs], starts[runs + 1])]
            table[done : done + len(values), k] = values
            done += len(values)
    return table
