"""features.dat and scores.dat: ours, which are binary, and Moses' own text.

Ours begin with a marker line and a line of JSON, which gives the sizes of the arrays that follow.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from .._kernels.names import Names
from .._kernels.numbers import line_numbers
from .._support.arrays import Floats, Ints, offsets_of
from .._support.texts import Texts
from ..errors import InputError, at, quoted
from ..formats.batch import Sparse
from ..formats.streams import read_chunks, replacing
from .scorer import Scorer
from .table import Table

_MARKERS = {"FEATURES": b"listnet-fast features 1\n", "SCORES": b"listnet-fast scores 1\n"}
_TYPES = {
    "FEATURES": (np.int64, np.int64, np.float32, np.int32, np.float32, np.uint8),
    "SCORES": (np.int64, np.float32),
}
_MOSES_WIDTHS = {"BLEU": 9, "TER": 3, "WER": 2, "M2SCORER": 4}  # of its own rows of statistics
# Moses' BLEU row has matches and count of each order, then the reference length.
_BLEU_ORDER = [1, 8, 0, 2, 4, 6, 1, 3, 5, 7]

Content = tuple[Ints, list[str], Floats, Sparse, Texts]  # ids, column names, values, sparse, names


def write_table(table: Table, features: str, scores: str) -> None:
    sparse, names = table.sparse, table.names.take(np.arange(len(table.names)), b"\n").joined()
    with replacing(features) as one, replacing(scores) as other:
        arrays = (table.ids, sparse.indptr, table.dense, sparse.indices, sparse.values, names)
        _write(one, "FEATURES", table.columns, arrays)
        _write(other, "SCORES", [table.kind, table.config], (table.ids, table.stats))


def _write(file: IO[bytes], kind: str, labels: list[str], arrays: Sequence[Any]) -> None:
    head = _MARKERS[kind] + json.dumps([labels, [array.size for array in arrays]]).encode()
    file.write(head + b" " * (7 - len(head) % 8) + b"\n")
    for array in arrays:
        file.write(array.ravel().data)


def read_tables(features: Sequence[str], scores: Sequence[str]) -> list[Table]:
    if len(features) != len(scores):
        raise InputError(f"there are {len(features)} feature files and {len(scores)} score files")
    tables = []
    for one, other in zip(features, scores, strict=True):
        ids, columns, dense, sparse, names = _read(one, "FEATURES")
        own_ids, labels, stats, *_ = _read(other, "SCORES")
        if not np.array_equal(ids, own_ids):
            raise InputError(f"{one} and {other} differ in their sentences or hypotheses")
        scorer = Scorer(*labels[:2])
        if stats.shape[1] != scorer.metric.width or not (np.isfinite(stats) & (stats >= 0)).all():
            raise InputError(f"{other}: these are no statistics of {scorer.kind}")
        tables.append(Table(ids, columns, dense, sparse, names, scorer.kind, stats, scorer.config))
    return tables


def _contents(path: str, marker: bytes) -> bytes:
    """Our own form has no lines, so it must not meet the limit on their length."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(marker)) == marker:
                file.seek(0)
                return file.read()
    return b"".join(read_chunks(path))


def _read(path: str, kind: str) -> Content:
    data = _contents(path, _MARKERS[kind])
    if data.startswith(_MARKERS[kind]):
        try:
            return _read_binary(data, kind)
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise InputError(f"{path}: the file is cut or damaged; run extractor again") from None
    if data.startswith(f"{kind}_BIN_".encode()):
        raise InputError(f"{path}: Moses' --binary form is not supported; run extractor again")
    return _read_text(data, kind, path)


def _read_binary(data: bytes, kind: str) -> Content:
    start = data.index(b"\n", len(_MARKERS[kind])) + 1
    labels, sizes = json.loads(data[len(_MARKERS[kind]) : start])
    arrays: list[Any] = []
    for dtype, size in zip(_TYPES[kind], sizes, strict=True):
        arrays.append(np.frombuffer(data, dtype, size, start))
        start += arrays[-1].nbytes
    ids, labels = arrays[0], list(map(str, labels))
    if start != len(data) or ids.min() < 0:
        raise ValueError
    if kind == "SCORES":
        return ids, labels, arrays[1].reshape(len(ids), -1), Sparse.empty(0), Texts.of([])
    _, indptr, dense, indices, values, text = arrays
    text.tobytes().decode()
    ends = np.flatnonzero(text == ord("\n"))
    names = Texts.spans(text, np.append(0, ends + 1)[:-1], ends)
    if (
        (len(indptr), indptr[0], indptr[-1], len(values)) != (len(ids) + 1, 0, *[len(indices)] * 2)
        or (np.diff(indptr) < 0).any()
        or ((indices < 0) | (indices >= len(names))).any()
    ):
        raise ValueError
    sparse = Sparse(indptr, indices, values, len(names))
    return ids, labels, dense.reshape(len(ids), len(labels)), sparse, names


def _read_text(data: bytes, kind: str, path: str) -> Content:
    header = re.compile(rb"%s_TXT_BEGIN_0 (\d{1,18}) (\d+) (\d+) ?(.*)\n" % kind.encode())
    ending = re.compile(rb"%s_TXT_END_0\s*" % kind.encode())
    ids: list[Ints] = []
    blocks, place, line = [], 0, 1
    first = header.match(data)
    while place < len(data) or not ids:
        found = header.match(data, place)
        end = found and ending.search(data, found.end())
        if not (first and found and end and int(found[2])) or found[3] != first[3]:
            raise at(path, line, f"expected a whole block of a {kind.lower()}.dat from extractor")
        rows = data[found.end() : end.start()]
        if rows.count(b"\n") != int(found[2]):
            raise at(path, line, f"the block does not have the {int(found[2])} rows that it names")
        blocks.append(_read_rows(rows, int(first[3]), path, line + 1))
        ids.append(np.full(int(found[2]), int(found[1])))
        place, line = end.end(), line + int(found[2]) + 1 + end[0].count(b"\n")
    assert first
    dense, counts, values = (np.concatenate([block[k] for block in blocks]) for k in range(3))
    names = Names()
    indices = np.concatenate([names.add(block[3]) for block in blocks])
    labels = first[4].decode(errors="replace").split()
    if kind == "SCORES":
        labels = ["".join(labels)]
        dense = _our_statistics(dense, labels[0], path)
    elif len(labels) != dense.shape[1]:
        labels = [f"_{k}" for k in range(dense.shape[1])]
    sparse = Sparse(offsets_of(counts), indices, values, len(names))
    return np.concatenate(ids), labels, dense, sparse, names.texts()


def _read_rows(rows: bytes, width: int, path: str, line: int) -> tuple[Floats, Ints, Floats, Texts]:
    """The dense values, and the sparse ones' count by row, values and names."""
    data = np.frombuffer(rows, np.uint8)
    edges = np.flatnonzero(np.diff(data > ord(" "), prepend=False, append=False))
    starts, stops = edges[::2].copy(), edges[1::2].copy()
    bounds = np.append(0, np.searchsorted(starts, np.flatnonzero(data == ord("\n"))))
    counts = np.diff(bounds) - width
    if counts.min() < 0:
        raise at(path, line + int(counts.argmin()), f"the row has fewer than {width} values")
    row = np.repeat(np.arange(len(counts)), counts + width)
    named = np.arange(len(starts)) - bounds[row] >= width
    # A sparse value follows the last "=" of its word or, in old files, the last ":".
    marks = np.append(-1, np.flatnonzero((data == ord("=")) | (data == ord(":"))))
    splits = np.maximum(marks[np.searchsorted(marks, stops[named]) - 1], starts[named])
    numbers = starts.copy()
    numbers[named] = splits + 1
    with np.errstate(over="ignore"):
        values = line_numbers(Texts.spans(data, numbers, stops, b"\n").data).astype(np.float32)
    bad = np.isnan(values)
    bad[named] |= splits == starts[named]
    if bad.any():
        k = int(bad.argmax())
        expected = "name=value" if named[k] else "a number"
        found = quoted(rows[starts[k] : stops[k]])
        raise at(path, line + int(row[k]), f"found {found}, expected {expected}")
    names = Texts.spans(data, starts[named], splits)
    try:
        names.take(np.arange(len(names)), b"\n").joined().tobytes().decode()
    except UnicodeDecodeError:
        raise at(path, line, "the name of a sparse feature in this block is not UTF-8") from None
    return values[~named].reshape(len(counts), width), counts, values[named], names


def _our_statistics(stats: Floats, kind: str, path: str) -> Floats:
    """An interpolated scorer's rows are those of its parts, one after another."""
    kinds = kind.upper().split(",")
    widths = [_MOSES_WIDTHS.get(part, 0) for part in kinds]
    if not all(widths) or sum(widths) != stats.shape[1]:
        known = ", ".join(_MOSES_WIDTHS)
        raise InputError(f"{path}: of Moses' own score files only those of {known} are supported")
    parts = np.split(stats, np.cumsum(widths)[:-1], axis=1)
    return np.hstack(list(map(_our_part, parts, kinds)))


def _our_part(stats: Floats, kind: str) -> Floats:
    if kind == "BLEU":
        return stats.take(_BLEU_ORDER, axis=1)
    if kind == "M2SCORER":
        return stats
    edits, length = stats.T[:2] / (100 if kind == "TER" else 1)
    return np.stack([edits, length, length, np.zeros_like(length)], axis=1)
