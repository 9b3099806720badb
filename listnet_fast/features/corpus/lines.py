"""The two files of a parallel corpus, read in step a few thousand lines at a time."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice

from ..._support.arrays import offsets_of
from ..._support.texts import Texts
from ...errors import InputError, at
from ...formats.streams import LONE_CR, NOT_UTF8, Path, ends_lines_with_cr, name_of, read_chunks

_LINES = 4096


class _File:
    """Only a line feed ends a line. A carriage return before it is white space to a tokeniser."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.name = name_of(path)
        self.count = 0  # the lines that have been read
        self._lines = chain.from_iterable(self._split(read_chunks(path, encoding)))

    def _split(self, chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
        first = next(chunks, b"")
        if not first:
            raise InputError(f"{self.name}: the file is empty")
        if b"\0" in first[:4]:
            raise at(self.name, 1, NOT_UTF8)
        if ends_lines_with_cr(first):
            raise at(self.name, 1, LONE_CR)
        unfinished = b""
        for chunk in chain([first], chunks):
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            yield lines
        if unfinished:
            yield [unfinished]

    def read(self) -> list[bytes]:
        """The next lines. Files that were joined may have a byte-order mark on any of them."""
        lines = [line.removeprefix(BOM_UTF8) for line in islice(self._lines, _LINES)]
        data = b"\n".join(lines)
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = self.count + data.count(b"\n", 0, error.start) + 1
            raise at(self.name, line, NOT_UTF8) from None
        self.count += len(lines)
        return lines

    def read_to_end(self) -> None:
        self.count += sum(1 for _ in self._lines)


def paired_lines(src: Path, tgt: Path, encoding: str) -> Iterator[tuple[Texts, Texts]]:
    """Equally many lines of each file. Only blank lines at the end may be left over."""
    source, target = _File(src, encoding), _File(tgt, encoding)
    while True:
        sources, targets = source.read(), target.read()
        count = min(len(sources), len(targets))
        if any(line.strip() for line in sources[count:] + targets[count:]):
            source.read_to_end()
            target.read_to_end()
            raise InputError(
                f"{source.name} has {source.count:,} lines, but {target.name} has "
                f"{target.count:,}; each line of one must translate the same line of the other"
            )
        if not sources and not targets:
            return
        if count:
            yield _texts(sources[:count]), _texts(targets[:count])


def _texts(lines: list[bytes]) -> Texts:
    offsets = offsets_of(list(map(len, lines)))
    return Texts.spans(b"".join(lines), offsets[:-1], offsets[1:])
