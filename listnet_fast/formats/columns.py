"""Files with one number per hypothesis."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence

import numpy as np

from .._kernels.numbers import line_numbers
from .._kernels.words import SLACK
from .._support.arrays import Doubles, Ints, offsets_of, ranges
from ..errors import InputError, at, quoted
from .head import NUMBER, share
from .streams import LONE_CR, NOT_UTF8, Path, name_of, read_chunks

_SAMPLE = 32  # lines
_ID_FIRST = rb"^\s*\d+\s*\|\|\|(?!\s*(\d+-\d|WordScores=))"
_NUMBER_SECOND = rb"^[^|]*\|\|\|\s*%b\s*$" % NUMBER
_BLOCK = 1 << 12  # runs that are moved at a time


def _whole_lines(path: Path, encoding: str) -> Iterator[bytes]:
    """A file in pieces that end in a line feed."""
    rest = b""
    for chunk in read_chunks(path, encoding):
        lines, feed, rest = (rest + chunk).rpartition(b"\n")
        yield lines + feed
    if rest:
        yield rest + b"\n"


def _fault(line: bytes, finite: bool) -> str:
    if b"\0" in line:
        return NOT_UTF8
    if b"\r" in line:
        return LONE_CR
    return f"the line is {quoted(line)}, expected one {'finite number' if finite else 'number'}"


def _refuse_several_numbers(start: bytes, name: str) -> None:
    """Scorers write "score ||| alignment" or "score ||| text". No other fields are passed over."""
    lines = [line for line in start.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    if share(_ID_FIRST + b"|" + _NUMBER_SECOND, lines) > 0.5:
        cause = f"the line is {quoted(lines[0].strip())}, expected one number with no id or others"
        raise at(name, 1, cause)


def _read_column(path: Path, column: Doubles, encoding: str, finite: bool) -> None:
    """Blank lines are passed over, as in an n-best file."""
    name, count, first_line, blank = name_of(path), 0, 1, ""
    for piece in _whole_lines(path, encoding):
        piece = piece if piece.isascii() else piece.replace(codecs.BOM_UTF8, b"")
        if first_line == 1:
            _refuse_several_numbers(piece, name)
        values = line_numbers(piece + bytes(SLACK))
        bad = ~np.isfinite(values) if finite else np.isnan(values)
        lines = piece.split(b"\n") if bad.any() else []
        for line in np.flatnonzero(bad).tolist():
            if found := lines[line].strip():
                raise at(name, first_line + line, _fault(found, finite))
            blank = blank or f" (line {first_line + line:,} is blank)"
        first_line, values = first_line + len(values), values[~bad]
        room = column[count : count + len(values)]
        room[:] = values[: len(room)]
        count += len(values)
    if count != len(column):
        raise InputError(
            f"{name}: {count:,} numbers for {len(column):,} hypotheses; expected one each{blank}"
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
