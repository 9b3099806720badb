"""Names for the array types used throughout, and helpers for ragged arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Bytes = np.ndarray[Any, np.dtype[np.uint8]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
Codes = np.ndarray[Any, np.dtype[np.int32]]
Ints = np.ndarray[Any, np.dtype[np.int64]]
Floats = np.ndarray[Any, np.dtype[np.float32]]
Doubles = np.ndarray[Any, np.dtype[np.float64]]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each group starts, followed by where the last one ends."""
    counts = np.asarray(sizes, dtype=np.int64)
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def ranges(starts: Ints, stops: Ints) -> Ints:
    """The ranges start..stop, one after another."""
    offsets = offsets_of(stops - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts)


def dot(a: Doubles, b: Doubles) -> float:
    """Unlike the BLAS product, this one does not depend on a thread count."""
    return float(np.einsum("i,i", a, b))


def distinct(keys: Ints) -> Ints:
    """Sorted, and each once. `np.unique` takes several times as long."""
    ordered = np.sort(keys)
    found: Ints = ordered[_differ_from_previous(ordered)]
    return found


def first_copies(keys: Ints) -> Flags:
    """Which keys repeat no earlier one. `np.unique` takes twice the memory."""
    order, is_first = np.argsort(keys, kind="stable"), np.empty(len(keys), np.bool_)
    is_first[order] = _differ_from_previous(keys[order])
    return is_first


def _differ_from_previous(keys: Ints) -> Flags:
    differs = np.ones(len(keys), np.bool_)
    differs[1:] = keys[1:] != keys[:-1]
    return differs
