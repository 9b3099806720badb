"""What a source yields: a few whole lists as arrays, with their text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._kernels import screen
from .._kernels.alike import distinct_rows, distinct_texts
from .._kernels.names import Names
from .._support.arrays import Bytes, Codes, Doubles, Flags, Floats, Ints, offsets_of, ranges
from .._support.texts import TextLists, Texts
from .._support.tokenizers import Tokenizer
from .counts import Counts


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

    def part(self, start: int, stop: int) -> Sparse:
        """Rows start to stop - 1, with no entry copied."""
        entries = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - entries.start
        return Sparse(indptr, self.indices[entries], self.values[entries], self.width)

    def take(self, rows: Ints) -> Sparse:
        starts, stops = self.indptr[rows], self.indptr[rows + 1]
        entries = ranges(starts, stops)
        return Sparse(
            offsets_of(stops - starts), self.indices[entries], self.values[entries], self.width
        )


class Lines(NamedTuple):
    """What only a batch from a text file has."""

    data: Bytes  # the lines as they stand in the file
    spans: Ints  # by line, if asked for: start, end of features, start and end of total, end
    counts: Counts  # those that the parser makes
    lacks_features: bool  # whether a line so far has lacked a dense feature


class Request(NamedTuple):
    """What the reader of a source wants of its batches."""

    spare: int = 0  # dense columns left free, for features that will be computed
    total: bool = False  # whether a last dense column holds the total
    needs_total: bool = False  # every line must have one, and lines that differ in it are distinct
    targets: bool = False  # whether the lists' own targets are read
    spans: bool = False  # whether lines are to be written again


_NO_TEXTS = TextLists(Texts.of([]), np.zeros(1, np.int64))


@dataclass(eq=False)
class Batch:
    """A row is a distinct hypothesis; a line of the input is a row or a repeat of one."""

    bounds: Ints  # list i is rows bounds[i] to bounds[i + 1] - 1
    dense: Doubles  # by row: the input's columns, the spare ones, the total
    row_of: Ints  # by line
    line_bounds: Ints  # list i is lines line_bounds[i] to line_bounds[i + 1] - 1
    texts: TextLists  # each list's distinct texts
    text_of: Ints  # by row
    sparse: Sparse | None = None
    names: Names = field(default_factory=Names)  # of the sparse features; later batches add to it
    targets: Doubles | None = None  # by row
    references: TextLists | None = None  # by list
    sources: TextLists | None = None  # by list
    has_total: bool = False  # whether the last dense column is the total
    first: int = 0  # the position of the first list among all lists
    lines: Lines | None = None
    line_totals: Doubles | None = None  # by line, unless a parser has compared them
    line_files: Callable[[], Ints | None] = lambda: None  # by line, if several files are pooled
    answers: Callable[[], Texts | None] = lambda: None  # by row, if the input has such a field
    # Terms by text, which one feature has counted and another may need.
    counted: dict[str, tuple[Ints, Codes, Floats]] = field(default_factory=dict)
    _words: dict[Tokenizer, TextLists] = field(default_factory=dict)

    @classmethod
    def from_arrays(
        cls,
        bounds: Ints,
        dense: Doubles | Floats,
        request: Request = Request(),
        *,
        texts: Texts | None = None,
        totals: Doubles | None = None,
        targets: Doubles | None = None,
        sparse: Sparse | None = None,
    ) -> Batch:
        """Lists from arrays with one item per line; list i is lines bounds[i] to bounds[i + 1] - 1.

        As in a file, lines with the same text, values and target become one row. Lines without
        texts, or with sparse features, all stay.
        """
        count, width = dense.shape
        table = np.empty((count, width + request.spare + request.total))
        table[:, :width] = dense
        if request.total:
            table[:, -1] = totals
        batch = cls(bounds, table, (lines := np.arange(count)), bounds, _NO_TEXTS, lines, sparse)
        batch.targets, batch.line_totals, batch.has_total = targets, totals, request.total
        if texts is None:
            return batch
        batch.text_of, firsts, text_bounds = distinct_texts(texts, bounds)
        if len(firsts) == count:
            batch.texts = TextLists(texts, bounds)
            return batch
        batch.texts = TextLists(texts.take(firsts), text_bounds)
        if sparse is not None:
            return batch
        kinds = batch.text_of
        table[:, :width] += 0.0  # so that zero has one sign
        for column in (targets, totals if request.needs_total else None):
            if column is not None:
                kinds = distinct_rows(column + 0.0, bounds, kinds)[0]
        batch.row_of, rows, batch.bounds = distinct_rows(table, bounds, kinds, width)
        if len(rows) < count:
            batch.dense, batch.text_of = table.take(rows, axis=0), batch.text_of[rows]
            batch.targets = None if targets is None else targets[rows]
        return batch

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def words(self, tokenizer: Tokenizer) -> TextLists:
        """`texts` split into words, once for everyone who asks."""
        if tokenizer not in self._words:
            self._words[tokenizer] = tokenizer.groups(self.texts)
        return self._words[tokenizer]

    def first_lines(self) -> Ints:
        """The earliest line of each row."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.row_of), prepend=-1))

    def votes(self) -> Ints:
        """How often each row was drawn: its copies within one file, not those from pooled runs."""
        files = self.line_files()
        if files is None:
            return np.bincount(self.row_of)
        count = int(files.max()) + 1
        pairs, copies = np.unique(self.row_of * count + files, return_counts=True)
        return np.maximum.reduceat(copies, np.flatnonzero(np.diff(pairs // count, prepend=-1)))

    def counts(self) -> Counts:
        """What this batch adds to the counts of reading."""
        found = self._counts_of_arrays() if self.lines is None else self.lines.counts
        lines, same_texts = len(self.row_of), 0
        if self.texts.texts.offsets[-1]:  # where texts are only comments, they may all be empty
            same_texts = int(np.count_nonzero(np.bincount(self.text_of) > 1))
        return found._replace(
            lists=len(self), lines=lines, repeats=lines - len(self.dense), same_texts=same_texts
        )

    def _counts_of_arrays(self) -> Counts:
        sizes = np.diff(self.texts.texts.offsets)
        empty = int(np.count_nonzero(sizes[self.text_of] == 0)) if len(sizes) else 0
        totals = self.line_totals
        if totals is None:
            return Counts(empty=empty)
        agree = np.isclose(totals[self.first_lines()][self.row_of], totals, rtol=1e-4, atol=1e-6)
        return Counts(empty=empty, disagreements=int(np.count_nonzero(~agree)))

    def usable(self, weighted: Flags | None = None) -> Flags:
        """The rows with no filler as their total, and no infinite value in a `weighted` column."""
        return screen.usable_rows(self.dense, self.bounds, self.has_total, weighted)
