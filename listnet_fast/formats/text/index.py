"""Where each list's lines lie. With that known, lists can be read in any order and in parallel."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..._kernels import numbers, parsing
from ..._kernels.names import Names
from ..._support.arrays import Ints, offsets_of
from ..._support.parallel import each
from ..._support.texts import Texts
from ...errors import InputError, at, quoted
from ..base import MAX_LIST_LINES
from ..read_ahead import SCAN_BYTES
from ..streams import InputFile, Scan
from .faults import explain
from .layout import Layout

if TYPE_CHECKING:
    from .base import TextFormat

MAX_LIST_BYTES = 1 << 30


class Runs(NamedTuple):
    """Stretches of consecutive lines that have one id."""

    id: Ints  # the id if all are whole numbers, and otherwise its number among the keys
    file: Ints
    offset: Ints
    size: Ints
    line: Ints  # of the first line, counted from 1
    rows: Ints  # hypotheses

    def take(self, which: Ints | slice) -> Runs:
        return Runs(*(column[which] for column in self))


def _scans(
    file: InputFile, format: TextFormat, style: str, per_source: int, threads: int
) -> list[Scan]:
    """Those of the whole file: the ones that were made while it was opened, and the rest."""
    faults: dict[int, parsing.Fault] = {}
    counted, before = not format.has_ids, 0

    def scan(first: int) -> Scan | None:
        nonlocal before
        if faults and first > min(faults):
            return None
        last, handle = min(first + SCAN_BYTES, file.size), file.handle.fileno()
        try:
            found = Scan(style, last, *parsing.scan(handle, first, last, style, per_source, before))
        except parsing.Fault as fault:
            faults[first] = fault
            return None
        before += int(_runs_of(found)[:, 3].sum()) if counted else 0
        return found

    scans = [early for early in file.scans if early.style == style]
    starts = range(scans[-1].last if scans else 0, file.size, SCAN_BYTES)
    for result in each(scan, starts, 1 if counted else threads):
        if result is None:
            fault, line = faults[min(faults)], 1 + sum(earlier.lines for earlier in scans)
            raise at(file.name, line + fault.place, explain(fault, format.shape))
        scans.append(result)
    return scans


def _runs_of(scan: Scan) -> Ints:
    return np.frombuffer(scan.runs, np.int64).reshape(-1, 4)


def _joined(scans: Sequence[Scan], names: Names | None) -> Ints:
    """The (id, offset, line, rows) of each run, which do not show where one scan ended."""
    found, line = [np.empty((0, 4), np.int64)], 1
    for scan in scans:
        runs = _runs_of(scan).copy()
        runs[:, 2] += line
        if names is not None and len(runs):
            ids = Texts(np.frombuffer(scan.ids, np.uint8), np.frombuffer(scan.id_offsets, np.int64))
            runs[:, 0] = names.add(ids)[runs[:, 0]]
        if len(runs) and len(found) > 1 and runs[0, 0] == found[-1][-1, 0]:
            found[-1][-1, 3] += runs[0, 3]
            runs = runs[1:]
        if len(runs):
            found.append(runs)
        line += scan.lines
    return np.concatenate(found)


def _scan(
    file: InputFile, names: Names, format: TextFormat, style: str, per_source: int, threads: int
) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    counted = not format.has_ids
    runs = _joined(_scans(file, format, style, per_source, threads), None if counted else names)
    ids, offsets, first_lines, rows = runs.T
    if not len(ids):
        raise InputError(f"{file.name}: the file is empty: it holds no hypothesis")
    # One more byte at the end stands for the line feed that the file lacks.
    end = file.size + (os.pread(file.handle.fileno(), 1, file.size - 1) != b"\n")
    if counted and (total := int(rows.sum())) % per_source:
        whole = np.searchsorted(ids, ids[-1])
        end = offsets[whole]
        left_over = os.pread(file.handle.fileno(), min(file.size - end, SCAN_BYTES), end)
        if whole and not left_over.strip():  # blank lines after the last list
            ids, offsets, first_lines, rows = runs[:whole].T
        else:
            raise InputError(
                f"{file.name}: its {total:,} hypotheses do not divide into lists of {per_source:,}"
                "; check --per-source, and look for a line break inside a hypothesis"
            )
    return ids, offsets, np.diff(offsets, append=end), first_lines, rows


def index(
    files: Sequence[InputFile], format: TextFormat, layout: Layout, per_source: int, threads: int
) -> tuple[Runs, Texts | None]:
    """The runs of all files in input order, and the ids' texts unless they are whole numbers."""
    names = Names()
    scans = [_scan(file, names, format, layout.style, per_source, threads) for file in files]
    ids, offsets, sizes, lines, rows = map(np.concatenate, zip(*scans, strict=True))
    places = np.repeat(np.arange(len(files)), [len(scan[0]) for scan in scans])
    runs = Runs(ids, places, offsets, sizes, lines, rows)
    if not format.has_ids:
        for file, (numbered, *_) in zip(files, scans, strict=True):
            if numbered[-1] != ids[-1]:
                raise InputError(
                    f"{file.name} has {numbered[-1] + 1:,} lists, "
                    f"but {files[-1].name}, which is pooled with it, has {ids[-1] + 1:,}"
                )
        return runs, None
    keys = names.texts()
    by_key = numbers.whole_numbers(keys)
    values = by_key[ids]
    odd = values < 0
    if not odd.any():
        if (np.diff(np.sort(by_key)) == 0).any():  # such as "007" and "7"
            return runs, keys
        return runs._replace(id=values), None
    # Where ids are not delimited, an odd one is more likely the rest of a broken line.
    if not format.delimits_ids and rows[odd].sum() <= rows[~odd].sum():
        run = odd.argmax()
        key = quoted(keys.take(ids[run : run + 1]).joined().tobytes())
        cause = f"the id is {key}, expected a whole number of at most 18 digits like the others"
        raise at(files[places[run]].name, lines[run], cause)
    return runs, keys


def list_bounds(runs: Runs, files: Sequence[InputFile]) -> Ints:
    """Where neighbouring runs differ in id. Lists past the limits are refused."""
    bounds = np.flatnonzero(np.diff(runs.id, prepend=-1, append=-1))
    lines, sizes = np.diff(offsets_of(runs.rows)[bounds]), np.diff(offsets_of(runs.size)[bounds])
    too_large = (lines > MAX_LIST_LINES) | (sizes > MAX_LIST_BYTES)
    if too_large.any():
        run = bounds[too_large.argmax()]
        limit = f"{MAX_LIST_LINES:,} hypotheses or {MAX_LIST_BYTES >> 30} GiB"
        raise at(
            files[runs.file[run]].name, runs.line[run], f"this list is past the limit of {limit}"
        )
    return bounds
