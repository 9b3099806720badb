"""Many strings in one buffer, so that no Python object is made per hypothesis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._kernels import words as kernels
from .arrays import Bytes, Flags, Ints, offsets_of, ranges


class Texts:
    """Text i is the UTF-8 in data[offsets[i]:offsets[i + 1]]; `SLACK` spare bytes follow."""

    __slots__ = ("data", "offsets")

    def __init__(self, data: Bytes, offsets: Ints) -> None:
        self.data = data
        self.offsets = offsets

    @classmethod
    def of(cls, strings: Iterable[str]) -> Texts:
        return cls(*kernels.encode(list(strings)))

    @classmethod
    def spans(cls, data: Bytes | bytes, starts: Ints, stops: Ints, ending: bytes = b"") -> Texts:
        """Copies of data[start:stop], each followed by `ending`."""
        return cls(*kernels.gather(data, starts, stops, ending))

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        data = np.concatenate(
            [*(part.joined() for part in parts), np.zeros(kernels.SLACK, np.uint8)]
        )
        return cls(data, offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return iter(kernels.strings(self))

    def take(self, indices: Ints, ending: bytes = b"") -> Texts:
        return Texts.spans(self.data, self.offsets[indices], self.offsets[indices + 1], ending)

    def part(self, start: int, stop: int) -> Texts:
        """Texts start to stop - 1, with nothing copied."""
        data = self.data[self.offsets[start] : self.offsets[stop] + kernels.SLACK]
        return Texts(data, self.offsets[start : stop + 1] - self.offsets[start])

    def as_lines(self, indices: Ints) -> Texts:
        """These texts, each ending in its only line feed; others become spaces."""
        lines = self.take(indices, b"\n")
        data = lines.joined()
        data[data == ord("\n")] = ord(" ")
        data[lines.offsets[1:] - 1] = ord("\n")
        return lines

    def without_blank_ending(self) -> Texts:
        count = len(self)
        while count and not self[count - 1].strip():
            count -= 1
        return self.part(0, count)

    def start_with(self, prefix: str) -> Flags:
        """Which texts have this prefix, of at most `SLACK` bytes."""
        wanted = prefix.encode()
        found: Flags = np.diff(self.offsets) >= len(wanted)
        for place, byte in enumerate(wanted):
            found &= self.data[self.offsets[:-1] + place] == byte
        return found

    def joined(self) -> Bytes:
        """All the texts' bytes, end to end."""
        return self.data[self.offsets[0] : self.offsets[-1]]


class TextLists:
    """Texts divided among lists: list i has texts bounds[i] to bounds[i + 1] - 1."""

    __slots__ = ("bounds", "texts")

    def __init__(self, texts: Texts, bounds: Ints) -> None:
        self.texts = texts
        self.bounds = bounds

    @classmethod
    def of(cls, groups: Sequence[Sequence[str]]) -> TextLists:
        texts = Texts.of(text for group in groups for text in group)
        return cls(texts, offsets_of(list(map(len, groups))))

    @classmethod
    def concatenate(cls, parts: Sequence[TextLists]) -> TextLists:
        bounds = offsets_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        return cls(Texts.concatenate([part.texts for part in parts]), bounds)

    @classmethod
    def singletons(cls, texts: Texts) -> TextLists:
        return cls(texts, np.arange(len(texts) + 1))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def part(self, start: int, stop: int) -> TextLists:
        """Lists start to stop - 1, with no text copied."""
        first, last = self.bounds[start], self.bounds[stop]
        return TextLists(self.texts.part(first, last), self.bounds[start : stop + 1] - first)

    def without_blanks(self) -> TextLists:
        """Without the blank texts of lists that have others. A list of blanks keeps its first."""
        if len(self.texts) == len(self) or not np.diff(self.bounds).all():
            return self
        keep = np.diff(kernels.tokenize(self.texts, "none")[1]) > 0
        keep[self.bounds[:-1]] |= ~np.logical_or.reduceat(keep, self.bounds[:-1])
        if keep.all():
            return self
        return TextLists(self.texts.take(np.flatnonzero(keep)), offsets_of(keep)[self.bounds])

    def take(self, indices: Ints) -> TextLists:
        if len(indices) == len(self) and (np.diff(indices) == 1).all():
            return self
        starts, stops = self.bounds[indices], self.bounds[indices + 1]
        return TextLists(self.texts.take(ranges(starts, stops)), offsets_of(stops - starts))
