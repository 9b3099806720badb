"""The named columns of a table, with one row per hypothesis, kept so that any rows can be read."""

from __future__ import annotations

import tempfile
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from ..._kernels import parsing
from ..._kernels.words import SLACK
from ..._support.arrays import Bytes, Doubles, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import InputError

IN_MEMORY = 4 << 20  # bytes of each kind, past which they go to a temporary file


class _Buffer:
    """Bytes to append, and later to read at any position. Without `closing` none go to disk."""

    def __init__(self, closing: ExitStack | None) -> None:
        self._closing, self.size = closing, 0
        self._memory = np.empty(0 if closing is None else IN_MEMORY + SLACK, np.uint8)
        self._file: IO[bytes] | None = None

    @property
    def memory_bytes(self) -> int:
        return 0 if self._file else self.size

    def append(self, array: Any) -> None:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        end = self.size + len(data)
        if self._closing is None:
            self._memory = np.concatenate([self._memory, data])
        elif self._file is None and end <= IN_MEMORY:
            self._memory[self.size : end] = data
        else:
            self._write(self._closing, data)
        self.size = end

    def _write(self, closing: ExitStack, data: Bytes) -> None:
        try:
            if self._file is None:
                self._file = closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                self._file.write(self._memory[: self.size].data)
                self._memory = np.empty(0, np.uint8)
            self._file.write(data.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"cannot keep the table's columns in {tempfile.gettempdir()} ({error.strerror}); "
                "set TMPDIR to a folder with room"
            ) from error

    def read(self, starts: Ints, stops: Ints) -> Bytes:
        """These stretches end to end, followed by the spare bytes that `Texts` need."""
        breaks = starts[1:] != stops[:-1]
        starts, stops = starts[np.append(True, breaks)], stops[np.append(breaks, True)]
        if self._file is None and len(starts) == 1 and stops[0] + SLACK <= len(self._memory):
            return self._memory[starts[0] : stops[0] + SLACK]
        if self._file is None:
            return Texts.spans(self._memory[: self.size], starts, stops).data
        return parsing.read_extents(
            np.full(len(starts), self._file.fileno()), starts, stops - starts
        )


class StoredNumbers:
    """Rows of `width` numbers."""

    def __init__(self, width: int, closing: ExitStack | None) -> None:
        self.width, self._buffer = width, _Buffer(closing)

    @property
    def memory_bytes(self) -> int:
        return self._buffer.memory_bytes

    def append(self, rows: Doubles) -> None:
        self._buffer.append(rows)

    def take(self, rows: Ints) -> Doubles:
        size = 8 * self.width
        data = self._buffer.read(rows * size, (rows + 1) * size)[: len(rows) * size]
        return data.view(np.float64).reshape(len(rows), self.width)


class StoredTexts:
    """One text per row."""

    def __init__(self, closing: ExitStack | None) -> None:
        self._data, self._spans = _Buffer(closing), StoredNumbers(2, closing)

    @property
    def memory_bytes(self) -> int:
        return self._data.memory_bytes + self._spans.memory_bytes

    def append(self, texts: Texts) -> None:
        offsets = (texts.offsets - texts.offsets[0] + self._data.size).astype(np.float64)
        self._spans.append(np.column_stack([offsets[:-1], offsets[1:]]))
        self._data.append(texts.joined())

    def take(self, rows: Ints) -> Texts:
        starts, stops = self._spans.take(rows).astype(np.int64).T
        return Texts(self._data.read(starts, stops), offsets_of(stops - starts))

    def bytes_of(self, starts: Ints, counts: Ints) -> Ints:
        sizes = self._spans.take(starts + counts - 1)[:, 1] - self._spans.take(starts)[:, 0]
        return sizes.astype(np.int64)


class Store:
    """`numbers` are the features, then the score and the target if there are such."""

    def __init__(self, width: int, has_answers: bool, closing: ExitStack | None) -> None:
        self.numbers, self.texts = StoredNumbers(width, closing), StoredTexts(closing)
        self.answers = StoredTexts(closing) if has_answers else None
        self.rows = 0

    @property
    def memory_bytes(self) -> int:
        return sum(x.memory_bytes for x in (self.numbers, self.texts, self.answers) if x)

    def append(self, numbers: Doubles, texts: Texts, answers: Texts | None) -> None:
        self.numbers.append(numbers)
        self.texts.append(texts)
        if self.answers is not None and answers is not None:
            self.answers.append(answers)
        self.rows += len(texts)

    def bytes_of(self, starts: Ints, counts: Ints) -> Ints:
        """The size of each stretch of rows."""
        return self.texts.bytes_of(starts, counts) + counts * (8 * self.numbers.width + 1)

    def copy_of(self, rows: Ints) -> Store:
        """These rows alone, in memory."""
        copy = Store(self.numbers.width, self.answers is not None, None)
        answers = self.answers.take(rows) if self.answers else None
        copy.append(self.numbers.take(rows), self.texts.take(rows), answers)
        return copy
