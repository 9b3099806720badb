"""Named arrays from a file that is not trusted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._support.arrays import Bytes, Codes, Floats, Ints
from ...errors import InputError

Array = np.ndarray[Any, Any]
Arrays = dict[str, Array]
ANY = -1  # in a shape: any size


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """The arrays under the names that `Tensors.part(prefix)` looks for."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


class Tensors:
    """Hands out each array once its type, its shape and its values have been checked."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def part(self, prefix: str) -> Tensors:
        return Tensors(self._arrays, f"{self._prefix}{prefix}.")

    def require(self, holds: object, name: str, fault: str) -> None:
        if not holds:
            raise InputError(f"the tensor {self._prefix}{name} {fault}")

    def floats(self, name: str, *shape: int, stored: type = np.float32) -> Floats:
        array = self._get(name, stored, shape).astype(np.float32, copy=False)
        self.require(np.isfinite(array).all(), name, "has a value that is not finite")
        return array

    def codes(self, name: str, *shape: int, below: int, at_least: int = 0) -> Codes:
        array = self._get(name, np.int32, shape)
        inside = not array.size or at_least <= array.min() <= array.max() < below
        self.require(inside, name, f"has a value outside {at_least} to {below - 1}")
        return array

    def ints(self, name: str, *shape: int) -> Ints:
        return self._get(name, np.int64, shape)

    def bytes(self, name: str) -> Bytes:
        return self._get(name, np.uint8, (ANY,))

    def _get(self, name: str, dtype: type, shape: tuple[int, ...]) -> Array:
        self.require(self._prefix + name in self._arrays, name, "is missing")
        array = self._arrays[self._prefix + name]
        self.require(array.dtype == dtype, name, f"holds {array.dtype}, not {np.dtype(dtype)}")
        fits = array.ndim == len(shape) and all(
            wanted in (ANY, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(fits, name, f"has the wrong shape, {array.shape}")
        return array
