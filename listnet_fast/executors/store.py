"""Arrays and shards in a file, as raw numbers that are mapped into memory while they are used."""

from __future__ import annotations

import math
import mmap
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels.block import PADDING
from .._support.arrays import Bytes
from ..errors import ListnetError
from ..formats.batch import Sparse
from ..lists.shard import Shard

Array = np.ndarray[Any, Any]

_ALIGNMENT = 64


def aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


class Record(NamedTuple):
    """Where a shard lies, and the sizes from which the places of all its arrays follow."""

    offset: int
    lists: int
    rows: int
    columns: int
    statistics: int
    entries: int
    vocabulary: int  # 0 without sparse features

    @classmethod
    def of(cls, shard: Shard) -> Record:
        sparse = (len(shard.sparse.values), shard.sparse.width) if shard.sparse else (0, 0)
        return cls(0, len(shard.ids), shard.rows, len(shard.dense), len(shard.stats), *sparse)

    def layout(self) -> dict[str, tuple[np.dtype[Any], tuple[int, ...]]]:
        """The type and shape of each array, in the order of the file."""
        ints, floats, doubles = np.dtype(np.int64), np.dtype(np.float32), np.dtype(np.float64)
        stride = self.rows + PADDING
        return {
            **dict.fromkeys(("ids", "start", "stop"), (ints, (self.lists,))),
            **dict.fromkeys(("low", "high", "scale"), (doubles, (self.columns,))),
            "unit": (doubles, (1,)),
            "first": (floats, (self.statistics, self.lists)),
            "dense": (floats, (self.columns, stride)),
            "stats": (floats, (self.statistics, stride)),
            "gain": (floats, (stride,)),
            "indptr": (ints, (self.rows + 1 if self.vocabulary else 0,)),
            "indices": (np.dtype(np.int32), (self.entries,)),
            "values": (floats, (self.entries,)),
        }

    @property
    def size(self) -> int:
        return sum(aligned(t.itemsize * math.prod(shape)) for t, shape in self.layout().values())

    def shard(self, data: Bytes) -> Shard:
        """The shard in these bytes. Only its arrays by row refer to them, so that what a pass
        returns about lists or columns does not keep a mapping alive."""
        arrays: dict[str, Any] = {}
        offset = 0
        for name, (kind, shape) in self.layout().items():
            arrays[name] = np.ndarray(shape, kind, data, offset)
            offset += aligned(arrays[name].nbytes)
        for name in ("ids", "start", "stop", "low", "high", "scale", "first"):
            arrays[name] = arrays[name].copy()
        sparse = Sparse(
            arrays.pop("indptr"), arrays.pop("indices"), arrays.pop("values"), self.vocabulary
        )
        unit = float(arrays.pop("unit")[0])
        return Shard(**arrays, sparse=sparse if self.vocabulary else None, unit=unit)


class Store:
    """An open file that threads may add to at once. It is closed when nothing refers to it."""

    def __init__(self, descriptor: int, end: int = 0) -> None:
        self.descriptor, self.end = descriptor, end
        self._lock = threading.Lock()
        weakref.finalize(self, os.close, descriptor)

    def add(self, arrays: Sequence[Array]) -> int:
        """Writes arrays one after another, each aligned, and returns the place of the first."""
        with self._lock:
            start = offset = self.end
            self.end += sum(aligned(array.nbytes) for array in arrays)
        for array in arrays:
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            for rest in (data, bytes(aligned(len(data)) - len(data))):
                while rest:
                    written = os.pwrite(self.descriptor, rest, offset)
                    rest, offset = rest[written:], offset + written
        return start

    def mapped(self, offset: int, size: int) -> Bytes:
        """Bytes of the file, which count as this process' memory until the array is dropped."""
        before = offset % mmap.ALLOCATIONGRANULARITY
        mapping = mmap.mmap(
            self.descriptor, before + size, access=mmap.ACCESS_READ, offset=offset - before
        )
        return np.frombuffer(mapping, np.uint8, size, before)

    def write(self, shard: Shard) -> Record:
        record = Record.of(shard)
        arrays = vars(shard) | (
            shard.sparse._asdict() if record.vocabulary and shard.sparse else {}
        )
        layout = record.layout().items()
        offset = self.add([np.asarray(arrays.get(name, ()), kind) for name, (kind, _) in layout])
        return record._replace(offset=offset)

    def read(self, record: Record, data: Bytes | None = None) -> Shard:
        """The shard of a record. `data` are its bytes, if those are mapped already."""
        return record.shard(self.mapped(record.offset, record.size) if data is None else data)


class Scratch(Store):
    """A store in a temporary file that has no name, so that nothing can leave it behind."""

    def __init__(self) -> None:
        import tempfile

        self._folder = tempfile.gettempdir()
        with tempfile.TemporaryFile() as file:
            super().__init__(os.dup(file.fileno()))

    def add(self, arrays: Sequence[Array]) -> int:
        try:
            return super().add(arrays)
        except OSError as error:
            raise ListnetError(
                f"the lists do not fit into memory, and cannot be kept in {self._folder} "
                f"({error.strerror}); set TMPDIR to a folder with room"
            ) from error
