"""Hypotheses that a reader has taken from its files, kept so that any of them can be read again.

They stay in the reader's own arrays, with nothing copied, until there are too many. All of them
then go to temporary files.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from .._kernels import parsing
from .._kernels.chunks import NumberChunks, TextChunks
from .._support.arrays import Bytes, Doubles, Ints, offsets_of
from .._support.texts import Texts
from ..errors import InputError
from .base import Opening

IN_MEMORY, IN_LITTLE_MEMORY = 512 << 20, 4 << 20  # bytes


class Stretches(NamedTuple):
    """Of rows or of bytes: stretch i is starts[i] to stops[i] - 1."""

    starts: Ints
    stops: Ints

    @classmethod
    def of_rows(cls, rows: Ints) -> Stretches:
        starts = rows.astype(np.int64, copy=False)
        return cls(starts, starts + 1).merged()

    def merged(self) -> Stretches:
        """Those that follow one another become one."""
        is_first = np.ones(len(self.starts) + 1, np.bool_)
        is_first[1:-1] = self.starts[1:] != self.stops[:-1]
        return Stretches(self.starts[is_first[:-1]], self.stops[is_first[1:]])


class _Chunk(NamedTuple):
    columns: Sequence[Doubles]
    texts: Sequence[Texts]  # the hypotheses, and perhaps their answers

    @property
    def rows(self) -> int:
        return len(self.texts[0])

    @property
    def size(self) -> int:
        numbers = self.rows * (len(self.columns) + len(self.texts))
        return 8 * numbers + sum(len(texts.joined()) for texts in self.texts)


class _Memory:
    def __init__(self, chunks: Sequence[_Chunk] = ()) -> None:
        self.chunks: list[_Chunk] = []
        self.size, self._numbers, self._texts = 0, NumberChunks(), (TextChunks(), TextChunks())
        for chunk in chunks:
            self.append(chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memory, (self.chunks,)

    def append(self, chunk: _Chunk) -> None:
        self.chunks.append(chunk)
        self.size += chunk.size
        self._numbers.append(chunk.columns, chunk.rows)
        for held, texts in zip(self._texts, chunk.texts, strict=False):
            held.append(texts.data, texts.offsets)

    def numbers(self, rows: Stretches) -> Doubles:
        return self._numbers.take(*rows)

    def texts(self, kind: int, rows: Stretches) -> Texts:
        return Texts(*self._texts[kind].take(*rows))

    def text_bytes(self, rows: Stretches) -> Ints:
        return self._texts[0].sizes(*rows)


class _File:
    """Bytes to append, and later to read at any position."""

    def __init__(self, closing: ExitStack) -> None:
        self._file = closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.size = 0

    def append(self, array: Any) -> None:
        self.size += self._file.write(array.reshape(-1).view(np.uint8).data)
        self._file.flush()

    def read(self, starts: Ints, stops: Ints) -> Bytes:
        """These stretches end to end, followed by the spare bytes that `Texts` need."""
        order, sizes = np.argsort(starts), stops - starts
        first, last = Stretches(starts[order], stops[order]).merged()  # neighbours take one call
        data = parsing.read_extents(np.full(len(first), self._file.fileno()), first, last - first)
        if (np.diff(order) > 0).all():
            return data
        places = np.empty_like(order)
        places[order] = offsets_of(sizes[order])[:-1]
        return Texts.spans(data, places, places + sizes).data

    def read_rows(self, rows: Stretches, width: int, dtype: Any) -> Any:
        """Where the file is rows of `width` numbers of 8 bytes."""
        size, count = 8 * width, int((rows.stops - rows.starts).sum())
        data = self.read(rows.starts * size, rows.stops * size)[: count * size]
        return data.view(dtype).reshape(count, width)


class _Disk:
    """A file of numbers, and for each kind of text one of bytes and one of each text's span."""

    size = 0  # in memory

    def __init__(self, like: _Chunk, closing: ExitStack) -> None:
        self._width, self._numbers = len(like.columns), _File(closing)
        self._texts = [(_File(closing), _File(closing)) for _ in like.texts]

    def append(self, chunk: _Chunk) -> None:
        if chunk.columns:
            self._numbers.append(_Memory([chunk]).numbers(_all(chunk.rows)))
        for (data, spans), texts in zip(self._texts, chunk.texts, strict=True):
            offsets = texts.offsets + (data.size - texts.offsets[0])
            spans.append(np.column_stack([offsets[:-1], offsets[1:]]))
            data.append(texts.joined())

    def numbers(self, rows: Stretches) -> Doubles:
        table: Doubles = self._numbers.read_rows(rows, self._width, np.float64)
        return table

    def texts(self, kind: int, rows: Stretches) -> Texts:
        data, spans = self._texts[kind]
        starts, stops = spans.read_rows(rows, 2, np.int64).T
        bounds = offsets_of(rows.stops - rows.starts)
        joined = data.read(starts[bounds[:-1]], stops[bounds[1:] - 1])
        return Texts(joined, offsets_of(stops - starts))

    def text_bytes(self, rows: Stretches) -> Ints:
        first, last = (
            self._texts[0][1].read_rows(Stretches.of_rows(ends), 2, np.int64)
            for ends in (rows.starts, rows.stops - 1)
        )
        sizes: Ints = last[:, 1] - first[:, 0]
        return sizes


def _all(rows: int) -> Stretches:
    return Stretches(np.array([0]), np.array([rows]))


class Store:
    """A row for each hypothesis: its numbers, its text and perhaps its answer."""

    def __init__(self, opening: Opening | None) -> None:
        """Without `opening`, nothing goes to disk."""
        self._rows: _Memory | _Disk = _Memory()
        self._closing = opening and opening.closing
        self._room = IN_LITTLE_MEMORY if opening and opening.saves_memory else IN_MEMORY
        self.rows, self.width, self.has_answers = 0, 0, False

    @property
    def memory_bytes(self) -> int:
        return self._rows.size

    def append(
        self, columns: Sequence[Doubles], texts: Texts, answers: Texts | None = None
    ) -> None:
        """The arrays must not change afterwards. No spare bytes need follow the texts."""
        if not len(texts):
            return
        self.rows += len(texts)
        self.width, self.has_answers = len(columns), answers is not None
        chunks = [_Chunk(columns, [texts] if answers is None else [texts, answers])]
        try:
            is_full = self._rows.size + chunks[0].size > self._room
            if is_full and self._closing and isinstance(self._rows, _Memory):
                chunks, self._rows = self._rows.chunks + chunks, _Disk(chunks[0], self._closing)
            for chunk in chunks:
                self._rows.append(chunk)
        except OSError as error:
            raise InputError(
                f"cannot keep the hypotheses in {tempfile.gettempdir()} ({error.strerror}); "
                "set TMPDIR to a folder with room"
            ) from error

    def numbers(self, rows: Stretches) -> Doubles:
        return self._rows.numbers(rows)

    def texts(self, rows: Stretches) -> Texts:
        return self._rows.texts(0, rows)

    def answers(self, rows: Stretches) -> Texts | None:
        return self._rows.texts(1, rows) if self.has_answers else None

    def bytes_of(self, rows: Stretches) -> Ints:
        """The size of each stretch."""
        return self._rows.text_bytes(rows) + (rows.stops - rows.starts) * (8 * self.width + 1)

    def copy_of(self, rows: Stretches) -> Store:
        """These rows alone, in memory."""
        copy = Store(None)
        copy.append(list(self.numbers(rows).T.copy()), self.texts(rows), self.answers(rows))
        return copy
