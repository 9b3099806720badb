"""Kaldi's text archives, in which each line is a key and its value."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._kernels import keyed, parsing
from ..._kernels.numbers import line_numbers
from ..._support.arrays import Doubles, Ints
from ..._support.texts import Texts
from ...errors import InputError, at, quoted
from ..streams import LINE_TOO_LONG, LONE_CR, NOT_UTF8, InputFile, ends_lines_with_cr

_CHUNK = 1 << 20


def chunks_of(file: InputFile) -> Iterator[bytes]:
    return (os.pread(file.handle.fileno(), _CHUNK, start) for start in range(0, file.size, _CHUNK))


def whole_lines(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The chunks of the file `name`, as pieces that end in a line feed."""
    rest = b""
    for chunk in chunks:
        lines, feed, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > parsing.MAX_LINE:
            raise InputError(f"{name}: {LINE_TOO_LONG}")
        if feed:
            yield lines + feed
    if rest:
        yield rest + b"\n"


def check_utf8(piece: bytes, name: str, first_line: int = 1) -> None:
    """Refuses a piece of the file `name` that is not UTF-8."""
    try:
        if not piece.isascii():
            piece.decode()
    except UnicodeDecodeError as error:
        raise at(name, first_line + piece.count(b"\n", 0, error.start), NOT_UTF8) from None


class Entries(NamedTuple):
    """The lines of a piece of an archive, without the blank ones."""

    name: str  # of the file
    lines: Ints  # their numbers, counted from 1
    offsets: Ints  # where they start in the file
    keys: Texts
    piece: bytes
    value_spans: tuple[Ints, Ints]  # in the piece

    def error(self, entry: int, cause: str) -> InputError:
        return at(self.name, self.lines[entry], cause)

    def values(self) -> Texts:
        return Texts.spans(self.piece, *self.value_spans)

    def ids_and_ranks(self) -> tuple[Texts, Ints]:
        """The two parts of each key "id-rank". An id may have hyphens too, so the last splits."""
        ends, ranks = keyed.split_ranks(self.keys)
        if (ranks < 0).any():
            entry = int(ranks.argmin())
            cause = f"the key is {quoted(self.keys[entry])}, expected an id, a hyphen and a rank"
            raise self.error(entry, cause)
        return Texts.spans(self.keys.data, self.keys.offsets[:-1], ends), ranks

    def numbers(self, finite: bool = False) -> Doubles:
        """The values, which may be printed as PyTorch does: "tensor(-3.2, device='cuda:0')"."""
        values = self.values()
        numbers = line_numbers(Texts.spans(values.data, *keyed.unwrapped(values), b"\n").data)
        bad = ~np.isfinite(numbers) if finite else np.isnan(numbers)
        if bad.any():
            entry, expected = int(bad.argmax()), "finite number" if finite else "number"
            raise self.error(
                entry, f"the value is {quoted(values[entry])}, expected one {expected}"
            )
        return numbers


def read_archive(pieces: Iterable[bytes], name: str) -> Iterator[Entries]:
    """The entries of the file `name`, from its `whole_lines`."""
    first_line, offset = 1, 0
    for piece in pieces:
        check_utf8(piece, name, first_line)
        if not offset and ends_lines_with_cr(piece[:-1]):
            raise at(name, 1, LONE_CR)
        (lines, starts, key_starts, key_ends, value_starts, ends), count = keyed.split_lines(piece)
        if len(lines):
            keys, spans = Texts.spans(piece, key_starts, key_ends), (value_starts, ends)
            yield Entries(name, first_line + lines, offset + starts, keys, piece, spans)
        first_line, offset = first_line + count, offset + len(piece)


def entries_in(file: InputFile) -> Iterator[Entries]:
    """Those of an open file of lists, which must have some."""
    is_empty = True
    for entries in read_archive(whole_lines(chunks_of(file), file.name), file.name):
        is_empty = False
        yield entries
    if is_empty:
        raise InputError(f"{file.name}: the file is empty: it holds no hypothesis")


def sizes_from(offsets: Ints, file: InputFile) -> Ints:
    """The bytes from each offset to the next. The last counts a line feed that the file lacks."""
    end = file.size + (os.pread(file.handle.fileno(), 1, file.size - 1) != b"\n")
    return np.diff(offsets, append=end)
