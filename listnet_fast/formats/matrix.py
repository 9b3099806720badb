"""A feature matrix with one row per hypothesis: an array, a SciPy matrix or a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._support.arrays import Doubles, Ints
from .._support.texts import Texts
from ..errors import InputError
from .batch import Sparse
from .memory import MemorySource, bounds_of
from .schema import FEW_SPARSE, ColumnGroup, feature_name


def numbers(values: Any, name: str, dimensions: int) -> np.ndarray:
    """`values` as an array of real numbers, copied only if it is not one yet."""
    try:
        array = np.asarray(values)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}") from None
    if array.dtype.kind == "c":
        raise InputError(f"{name} must hold real numbers. Complex data not supported")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != dimensions:
        raise InputError(
            f"{name} must have {dimensions} dimensions, not {array.ndim}. Reshape your data"
        )
    return array


def column_names(x: Any) -> list[Any] | None:
    """The names of the columns, if `x` is a data frame or an Arrow table."""
    names = x.column_names if hasattr(x, "column_names") else getattr(x, "columns", None)
    return None if names is None else list(names)


class Matrix:
    """`x` as the `values` of its features and, if it has them, their `names`.

    The column `label_column`, by name or position, is no feature: it gives the rows' `labels`.
    """

    def __init__(self, x: Any, label_column: str | int | None = None) -> None:
        self.names = self.all_names = column_names(x)
        self.labels: Any = None
        if self.names is not None:
            self.values = self._from_table(x, self.names, label_column)
        elif isinstance(label_column, str):
            raise InputError("group_column is a name, but X is no data frame; give a position")
        else:
            self.values = self._from_array(x, label_column)
        rows, width = self.values.shape
        if not rows or not width:
            raise InputError(
                f"X has {rows} rows and {width} feature(s) (shape={self.values.shape}) "
                "while a minimum of 1 is required."
            )
        self.width = width if label_column is None else width + 1

    def _from_table(self, x: Any, names: list[Any], label_column: str | int | None) -> Any:
        if len(set(map(feature_name, names))) < len(names):
            raise InputError("two columns of X have the same name")
        if label_column is not None:
            label = label_column if isinstance(label_column, str) else names[label_column]
            if label not in names:
                raise InputError(f'X has no column "{label}", which group_column names')
            self.labels = np.asarray(x[label])
            self.names = names = [name for name in names if name != label]
        columns = [numbers(x[name], f'the column "{name}" of X', 1) for name in names]
        return np.column_stack(columns) if columns else np.empty((len(x), 0))

    def _from_array(self, x: Any, label_column: int | None) -> Any:
        if hasattr(x, "tocsr") and len(x.shape) == 2 and x.shape[1] > FEW_SPARSE:
            x = x.tocsr(copy=True)
            x.check_format()
            x.sum_duplicates()
            numbers(x.data, "X", 1)
        else:
            x = numbers(x.toarray() if hasattr(x, "tocsr") else x, "X", 2)
        if label_column is None:
            return x
        labels = x[:, [label_column]]
        self.labels = (labels.toarray() if hasattr(x, "tocsr") else labels)[:, 0]
        return x[:, np.delete(np.arange(x.shape[1]), label_column)]

    def source(
        self, names: list[str], labels: Any, targets: Doubles | None = None
    ) -> tuple[MemorySource, Ints]:
        """The rows gathered into lists by their `labels`, and the row of each line.

        Without labels, each row is a list of its own.
        """
        rows = self.values.shape[0]
        order, bounds = bounds_of(np.arange(rows) if labels is None else labels, rows)
        in_order = bool((np.diff(order) == 1).all())
        x = self.values if in_order else self.values[order]
        if np.isnan(x.data if hasattr(x, "tocsr") else x).any():
            raise InputError("X holds NaN, expected numbers")
        arrays: dict[str, Any] = {"own_targets": None if targets is None else targets[order]}
        if not hasattr(x, "tocsr"):
            return MemorySource.of(bounds, tuple(map(ColumnGroup, names)), x, **arrays), order
        indptr, indices = x.indptr.astype(np.int64), x.indices.astype(np.int32)
        arrays["sparse"] = Sparse(indptr, indices, x.data.astype(np.float32), len(names))
        arrays["sparse_names"] = Texts.of(names)
        return MemorySource.of(bounds, (), np.empty((rows, 0)), **arrays), order
