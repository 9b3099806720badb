"""A feature matrix in memory, one row per hypothesis: an array, a SciPy matrix or a data frame."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Doubles, Ints, offsets_of
from .._support.texts import Texts
from ..errors import InputError
from .batch import Batch, Sparse
from .schema import FEW_SPARSE, ColumnGroup
from .text.index import MAX_LIST_LINES

_BATCH_VALUES = 1 << 17


def numbers(values: Any, name: str, dimensions: int) -> np.ndarray:
    """`values` as an array of real numbers, copied only if it is not one yet."""
    try:
        array = np.asarray(values)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}") from None
    if array.dtype.kind not in "biuf" or array.ndim != dimensions:
        found = f"{array.ndim} of {array.dtype}"
        raise InputError(f"{name} must have {dimensions} dimensions of real numbers, not {found}")
    return array


class Matrix:
    """The rows, gathered into lists by their labels in `groups`; without labels each is its own."""

    def __init__(self, x: Any, groups: Any = None) -> None:
        columns = [str(name) for name in getattr(x, "columns", ())]
        self.sparse = hasattr(x, "tocsr") and len(x.shape) == 2 and x.shape[1] > FEW_SPARSE
        if self.sparse:
            self.x = x.tocsr(copy=True)
            self.x.check_format()
            self.x.sum_duplicates()
            numbers(self.x.data, "X", 1)
        else:
            self.x = numbers(x.toarray() if hasattr(x, "tocsr") else x, "X", 2)
        rows, width = self.x.shape
        if not rows or not width:
            raise InputError(
                f"X has {rows} rows and {width} columns, expected at least one of each"
            )
        if len(set(columns)) < len(columns):
            raise InputError("two columns of X have the same name")
        self.names = columns or [f"x{i}" for i in range(width)]
        self.order, self.bounds = _gather(groups, rows)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def groups(self) -> tuple[ColumnGroup, ...]:
        """The dense features."""
        return () if self.sparse else tuple(map(ColumnGroup, self.names))

    def cuts(self, start: int, stop: int, rows: int) -> list[tuple[int, int]]:
        """Lists start to stop - 1 in stretches of about so many rows."""
        inner = np.flatnonzero(np.diff(self.bounds[start:stop] // max(rows, 1))) + start + 1
        return list(pairwise([start, *inner.tolist(), stop]))

    def batches(self, start: int, stop: int, targets: Doubles | None = None) -> Iterator[Batch]:
        names = Names()
        if self.sparse:
            names.add(Texts.of(self.names))
        size = len(self.order) if self.sparse else _BATCH_VALUES // len(self.names)
        for first, last in self.cuts(start, stop, size):
            rows, batch = self.order[self.bounds[first] : self.bounds[last]], Batch()
            batch.first, batch.bounds = first, self.bounds[first : last + 1] - self.bounds[first]
            batch.names, batch.row_of = names, np.arange(len(rows))
            batch.tally, batch.missed = {}, np.zeros(0, np.bool_)
            part = self.x[rows]
            if self.sparse:
                arrays = part.indptr.astype(np.int64), part.indices.astype(np.int32)
                batch.sparse = Sparse(*arrays, part.data.astype(np.float32), len(names))
                part = np.empty((len(rows), 0))
            batch.dense = np.ascontiguousarray(part, np.float64)
            if np.isnan(batch.sparse.values if batch.sparse else batch.dense).any():
                raise InputError("X holds NaN, expected numbers")
            batch.targets = None if targets is None else targets[rows]
            yield batch


def _gather(groups: Any, rows: int) -> tuple[Ints, Ints]:
    """The rows in order of their labels, and the bounds of the lists in that order."""
    if groups is None:
        return np.arange(rows), np.arange(rows + 1)
    labels = np.asarray(groups)
    if labels.shape != (rows,):
        raise InputError(
            f"groups has shape {labels.shape}, expected one label for each of {rows:,} rows"
        )
    try:
        order = np.argsort(labels, kind="stable")
    except TypeError as error:
        raise InputError(f"the labels in groups cannot be compared: {error}") from None
    labels = labels[order]
    if (labels != labels).any():
        raise InputError("groups holds NaN, expected a label for every row")
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], labels[1:] != labels[:-1], [True]])))
    if sizes.max() > MAX_LIST_LINES:
        raise InputError(f"a list is past the limit of {MAX_LIST_LINES:,} hypotheses")
    return order, offsets_of(sizes)
