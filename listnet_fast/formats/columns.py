"""Files with one number per hypothesis."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from .._kernels.numbers import line_numbers
from .._kernels.words import SLACK
from .._support.arrays import Doubles, offsets_of, ranges
from ..errors import InputError, at, quoted
from .base import Source
from .head import NUMBER, share
from .speech.archive import whole_lines
from .streams import LONE_CR, NOT_UTF8, Path, ends_lines_with_cr, name_of, read_chunks

_SAMPLE = 32  # lines
_ID_FIRST = rb"^\s*\d+\s*\|\|\|(?!\s*(\d+-\d|WordScores=))"
_NUMBER_SECOND = rb"^[^|]*\|\|\|\s*%b\s*$" % NUMBER
_KEYED = rb"^\s*\S+-\d+[ \t]+[^\s|]"
# comet-score names the file since its version 1.1, and may add the variance.
_COMET = rb"(?m)^(?:[^\t\n]*\t)?Segment (\d{1,18})[ \t]+score: *(\S*)"
_BLOCK = 1 << 12  # runs that are moved at a time


def read_columns(
    paths: Sequence[Path], source: Source, encoding: str, finite: bool = False
) -> Doubles:
    """One column per file, with a row for each of the source's hypotheses."""
    table = np.empty((source.line_bounds[-1], len(paths)))
    for column, path in zip(table.T, paths, strict=True):
        name = name_of(path)
        pieces: Iterator[bytes] = (
            piece if piece.isascii() else piece.replace(codecs.BOM_UTF8, b"")
            for piece in whole_lines(read_chunks(path, encoding), name)
        )
        start = next(pieces, b"")
        if ends_lines_with_cr(start[:-1]):
            raise at(name, 1, LONE_CR)
        pieces, lines = chain([start], pieces), _first_lines(start)
        if start.lstrip().startswith(b"{") or share(_KEYED, lines) > 0.5:
            column[:] = _keyed_numbers(start, pieces, source, name, finite)
            continue
        if b"Segment " in start and re.search(_COMET, start):
            pieces = _comet_scores(pieces, name)
        else:
            _refuse_several_numbers(lines, name)
        _read_in_input_order(pieces, source, column, name, finite)
    return table


def _first_lines(start: bytes) -> list[bytes]:
    return [line for line in start.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]


def _keyed_numbers(
    start: bytes, pieces: Iterable[bytes], source: Source, name: str, finite: bool
) -> Doubles:
    from .speech import mlm, scores

    is_json = start.lstrip().startswith(b"{")
    if is_json and not mlm.is_mlm_scoring(start):
        raise at(name, 1, _fault(_first_lines(start)[0], finite))
    read = scores.mlm_scores if is_json else scores.archive_scores
    return scores.by_line(read(pieces, name, finite), source, name)


def _comet_scores(pieces: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The segments' scores as lines. Their numbers show that no other line is missed."""
    count = 0
    for piece in pieces:
        for segment, _ in (found := re.findall(_COMET, piece)):
            if int(segment) != count:
                raise InputError(
                    f"{name}: found segment {int(segment):,}, expected {count:,}; "
                    "give the output of comet-score for one file of hypotheses"
                )
            count += 1
        yield b"".join([score + b"\n" for _, score in found])


def _fault(line: bytes, finite: bool) -> str:
    if b"\0" in line:
        return NOT_UTF8
    if b"\r" in line.strip():
        return LONE_CR
    return f"the line is {quoted(line)}, expected one {'finite number' if finite else 'number'}"


def _refuse_several_numbers(lines: Sequence[bytes], name: str) -> None:
    """Scorers write "score ||| alignment" or "score ||| text". No other fields are passed over."""
    if share(_ID_FIRST + b"|" + _NUMBER_SECOND, lines) > 0.5:
        cause = f"the line is {quoted(lines[0].strip())}, expected one number with no id or others"
        raise at(name, 1, cause)


def _read_in_input_order(
    pieces: Iterable[bytes], source: Source, column: Doubles, name: str, finite: bool
) -> None:
    """The numbers run parallel to the lines of the input, which may not be list after list."""
    sizes, order = source.input_order()
    if (np.diff(order) == 1).all():
        _read_numbers(pieces, column, name, finite)
        return
    starts, numbers, done = offsets_of(sizes), np.empty(len(column)), 0
    _read_numbers(pieces, numbers, name, finite)
    for first in range(0, len(order), _BLOCK):
        runs = order[first : first + _BLOCK]
        values = numbers[ranges(starts[runs], starts[runs + 1])]
        column[done : done + len(values)] = values
        done += len(values)


def _read_numbers(pieces: Iterable[bytes], column: Doubles, name: str, finite: bool) -> None:
    """Blank lines are passed over, as in an n-best file."""
    count, first_line, blank = 0, 1, ""
    for piece in pieces:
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
