"""What a format yields: a few whole lists as arrays, with their text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._kernels import screen
from .._kernels.names import Names
from .._support.arrays import Bytes, Codes, Doubles, Flags, Floats, Ints, offsets_of, ranges
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer


class Sparse(NamedTuple):
    """Row j has the entries indptr[j] to indptr[j + 1] - 1; indices lie below `width`."""

    indptr: Ints
    indices: Codes
    values: Floats
    width: int

    @classmethod
    def empty(cls, rows: int) -> Sparse:
        return cls(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32), 0)

    def entry_rows(self) -> Ints:
        return np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr))

    def take(self, rows: Ints) -> Sparse:
        starts, stops = self.indptr[rows], self.indptr[rows + 1]
        entries = ranges(starts, stops)
        return Sparse(
            offsets_of(stops - starts), self.indices[entries], self.values[entries], self.width
        )


def total_sign(tally: Mapping[str, int]) -> int:
    """-1 if the order of the lists shows the decoder's total to be a cost, else 1."""
    return -1 if tally["rises"] > 2 * tally["falls"] else 1


class Batch:
    """A row is a distinct hypothesis; a line of the input is a row or a repeat of one."""

    first: int  # the position of the first list among all lists
    bounds: Ints  # list i is rows bounds[i] to bounds[i + 1] - 1
    texts: TextLists  # each list's distinct texts
    text_of: Ints  # by row
    dense: Doubles  # by row: the file's columns, columns left free for built-in features, the total
    sparse: Sparse | None = None
    names: Names  # of the sparse features; it grows from one batch of a source to the next
    targets: Doubles | None = None  # by row
    references: TextLists | None = None  # by list
    sources: TextLists | None = None  # by list
    # What only a batch from a file has:
    row_of: Ints  # by line
    line_bounds: Ints  # list i is lines line_bounds[i] to line_bounds[i + 1] - 1
    data: Bytes  # the lines as they stand in the file
    marks: Ints  # by line, if asked for: start, end of features, start and end of total, end
    tally: dict[str, int]  # see lf_tally in src_c/parse.h
    missed: Flags  # by group of the file: whether a line so far has lacked it

    def __init__(self) -> None:
        self._words: dict[Tokenizer, TextLists] = {}

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def words(self, tokenizer: Tokenizer) -> TextLists:
        """`texts` split into words, once for everyone who asks."""
        if tokenizer not in self._words:
            self._words[tokenizer] = tokenizer.groups(self.texts)
        return self._words[tokenizer]

    def screen(self) -> tuple[Flags, Doubles, Doubles, Doubles]:
        """The rows with no infinite value or filler, the lists' centres, the columns' ranges."""
        usable = np.ones(len(self.dense), np.bool_)
        if self.sparse is not None and not np.isfinite(self.sparse.values).all():
            usable[self.sparse.entry_rows()[~np.isfinite(self.sparse.values)]] = False
        return usable, *screen.screen(self.dense, self.bounds, usable)
