"""Where each list's lines lie. With that known, lists can be read in any order and in parallel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import numbers, parsing
from .._kernels.names import Names
from ..arrays import Ints, offsets_of
from ..errors import InputError, at
from ..parallel import each
from ..texts import Texts
from .faults import explain, quoted
from .streams import NOT_UTF8, InputFile

MAX_LIST_LINES = 1_000_000
MAX_LIST_BYTES = 1 << 30

_RANGE = 8 << 20  # bytes scanned by one task


class Runs(NamedTuple):
    """Stretches of consecutive lines that have one id."""

    id: Ints  # the id if all are whole numbers, and otherwise its number among the keys
    file: Ints
    offset: Ints
    size: Ints
    line: Ints  # of the first line, counted from 1
    rows: Ints  # lines that are not blank

    def take(self, which: Ints | slice) -> Runs:
        return Runs(*(column[which] for column in self))


def _scan(file: InputFile, names: Names, threads: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    faults: dict[int, parsing.Fault] = {}

    def scan(first: int) -> tuple[Texts, Ints, int] | None:
        try:
            if not faults or first < min(faults):
                return parsing.scan(file.handle.fileno(), first, min(first + _RANGE, file.size))
        except parsing.Fault as fault:
            faults[first] = fault
        return None

    found, line = [np.empty((0, 4), np.int64)], 1
    for result in each(scan, range(0, file.size, _RANGE), threads):
        if result is None:
            fault = faults[min(faults)]
            wide = (
                b"\0" in file.line_at(0)
                if line + fault.place == 1 and fault.kind == "no id"
                else False
            )
            raise at(file.name, line + fault.place, NOT_UTF8 if wide else explain(fault))
        keys, runs, lines = result
        runs[:, 0] = names.add(keys)[runs[:, 0]]
        runs[:, 2] += line
        line += lines
        found.append(runs)
    ids, offsets, first_lines, rows = np.concatenate(found).T
    if not len(ids):
        raise InputError(f"{file.name}: the file holds no hypothesis")
    # One more byte at the end stands for the line feed that the file may lack.
    return ids, offsets, np.diff(offsets, append=file.size + 1), first_lines, rows


def index(files: Sequence[InputFile], threads: int) -> tuple[Runs, Texts | None]:
    """The runs of all files in input order, and the ids' texts unless they are whole numbers."""
    names = Names()
    scans = [_scan(file, names, threads) for file in files]
    ids, offsets, sizes, lines, rows = map(np.concatenate, zip(*scans, strict=True))
    file = np.repeat(np.arange(len(files)), [len(scan[0]) for scan in scans])
    keys = names.texts()
    values = numbers.whole_numbers(keys)
    odd = values[ids] < 0
    if odd.any() and rows[odd].sum() <= rows[~odd].sum():
        run = odd.argmax()
        key = keys.data[keys.offsets[ids[run]] : keys.offsets[ids[run] + 1]].tobytes()
        cause = (
            f"the id is {quoted(key)}, expected a whole number of at most 18 digits like the others"
        )
        raise at(files[file[run]].name, lines[run], cause)
    runs = Runs(ids if odd.any() else values[ids], file, offsets, sizes, lines, rows)
    return runs, keys if odd.any() else None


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
