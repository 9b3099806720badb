"""Indexed n-best lists that can be divided among threads and read as batches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..._kernels import parsing
from ..._support.arrays import Bytes, Doubles, Ints, offsets_of
from ..._support.parallel import each
from ..._support.texts import TextLists, Texts
from ...errors import InputError, at
from ..batch import Batch, Sparse
from ..schema import ColumnGroup, labels_of, width_of
from ..streams import InputFile
from .faults import explain
from .index import Runs, list_bounds
from .layout import FAIRSEQ, Layout

BATCH_BYTES = 2 << 20


@dataclass(frozen=True)
class Source:
    files: tuple[InputFile, ...]
    runs: Runs
    bounds: Ints  # list i is runs bounds[i] to bounds[i + 1] - 1
    keys: Texts | None  # the ids' texts, unless they are whole numbers
    layout: Layout = Layout()
    groups: tuple[ColumnGroup, ...] = ()  # the dense features on the lines
    marks: str = ""  # by group: the character that ends its label
    omits_zeros: bool = False
    cleaning: tuple[str, ...] = ()  # keys of parsing.CLEANING
    first_id: int | None = None  # the id of the first sentence, if anything shows it
    sentences: int = 0  # how many there are, with a list or without, if anything shows it
    first: int = 0  # the position of the first list among all lists
    given_groups: tuple[ColumnGroup, ...] = ()  # features from files of their own
    given: Doubles | None = None  # their values, by line in the order of `runs`
    targets: Doubles | None = None  # by line in the order of `runs`
    inline_targets: bool = False  # whether the lines' own targets are read
    references: TextLists | None = None  # by list
    sources: TextLists | None = None  # by list

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def ids(self) -> Ints:
        return self.runs.id[self.bounds[:-1]]

    @property
    def size(self) -> int:
        return int(self.runs.size.sum())

    @property
    def has_total(self) -> bool:
        return self.layout.total >= 0

    @property
    def has_targets(self) -> bool:
        return self.inline_targets or self.targets is not None

    def placed(self, positions: Ints, sentences: int) -> Source:
        """With what is shown by the lists' positions in a file of so many sentences."""
        return replace(self, first_id=int(self.runs.id[0] - positions[0]), sentences=sentences)

    def error(self, position: int, cause: str) -> InputError:
        """The error for the first line of a list."""
        run = self.bounds[position]
        return at(self.files[self.runs.file[run]].name, self.runs.line[run], cause)

    def split(self, size: int) -> list[Source]:
        """Parts of whole lists, each of about `size` bytes."""
        starts = offsets_of(self.runs.size)[self.bounds]
        cuts = [0, *(np.flatnonzero(np.diff(starts[:-1] // size)) + 1).tolist(), len(self)]
        lines = offsets_of(self.runs.rows)[self.bounds]
        return [self._part(a, b, slice(lines[a], lines[b])) for a, b in pairwise(cuts)]

    def _part(self, start: int, stop: int, lines: slice) -> Source:
        return replace(
            self,
            runs=self.runs.take(slice(self.bounds[start], self.bounds[stop])),
            bounds=self.bounds[start : stop + 1] - self.bounds[start],
            first=self.first + start,
            given=None if self.given is None else self.given[lines],
            targets=None if self.targets is None else self.targets[lines],
            references=self.references and self.references.part(start, stop),
            sources=self.sources and self.sources.part(start, stop),
        )

    def sample(self, count: int) -> tuple[Ints, list[bytes]]:
        """The positions of at most `count` lists, evenly spread, and the first line of each."""
        positions = np.arange(0, len(self), -(-len(self) // count))
        runs = self.runs.take(self.bounds[positions])
        lines, size = [], 0
        for file, offset in zip(runs.file.tolist(), runs.offset.tolist(), strict=True):
            lines.append(self.files[file].line_at(offset))
            size += len(lines[-1])
            if size > parsing.MAX_LINE:
                break
        return positions[: len(lines)], lines

    def first_texts(self, count: int) -> tuple[Ints, Texts]:
        """Like `sample`, with the clean text of each line."""
        positions, lines = self.sample(count)
        runs = self.runs.take(self.bounds[positions])
        if self.layout.style not in (*FAIRSEQ, "sockeye"):  # in which a line is no hypothesis
            sizes = np.array(list(map(len, lines)))
            runs = runs._replace(size=sizes, rows=np.ones_like(sizes))
        bounds = np.arange(len(lines) + 1)
        heads = Source(self.files, runs, bounds, self.keys, self.layout, self.groups, self.marks)
        groups = [batch.texts for batch in replace(heads, cleaning=self.cleaning).batches()]
        return positions, Texts.concatenate([g.texts.take(g.bounds[:-1]) for g in groups])

    def inline(self, key: str, threads: int) -> TextLists | None:
        """Each list's strings under a key of its JSON lines; None if the first lists have none."""
        if self.layout.style != "json":
            return None

        def collect(part: Source) -> TextLists:
            with part._data() as data:
                starts = offsets_of(part.runs.size)[part.bounds]
                return parsing.collect(data, starts, f'"{key}"'.encode())

        runs = self.runs.take(np.argsort(self.runs.id, kind="stable"))
        whole = Source(self.files, runs, list_bounds(runs, self.files), self.keys, self.layout)
        first, *others = whole.split(BATCH_BYTES)
        parts = [collect(first)]
        if not len(parts[0].texts):
            return None
        parts += each(collect, others, threads)
        bounds = offsets_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        found = TextLists(Texts.concatenate([part.texts for part in parts]), bounds)
        return found.take(np.searchsorted(whole.ids, self.ids))

    def batches(
        self, spare: int = 0, total: bool = False, needs_total: bool = False, marked: bool = False
    ) -> Iterator[Batch]:
        """Reads the lists in order, leaving `spare` dense columns free.

        With `total` the last column holds the total. With `needs_total` every line must have one,
        and lines that differ in it are no repeats. `marked` asks for `Batch.marks`.
        """
        # Once glibc has seen a block this large freed, it keeps smaller ones for the next batch
        # and does not hand them back to the system, to be faulted in again page by page.
        np.empty(4 * BATCH_BYTES, np.uint8)
        given_width = width_of(self.given_groups)
        parser = parsing.Parser(
            self.layout,
            Texts.of(labels_of(self.groups)),
            [(g.width, g.required, mark) for g, mark in zip(self.groups, self.marks, strict=True)],
            sum(parsing.CLEANING[name] for name in self.cleaning),
            given_width,
            width_of(self.groups) + given_width + spare + total,
            total,
            needs_total,
            self.inline_targets,
        )
        for part in self.split(BATCH_BYTES) if self.size > 1.5 * BATCH_BYTES else [self]:
            batch = part._read(parser, marked or self.layout.whole_lines)
            if needs_total and (batch.tally["no_total"] or not self.has_total):
                cause = "the line has no total, which the model uses as a feature"
                raise part._error_at(batch.data, batch.tally["first_without_total"], cause)
            yield batch

    def _read(self, parser: parsing.Parser, marked: bool) -> Batch:
        runs, batch = self.runs, Batch()
        batch.line_bounds = offsets_of(runs.rows)[self.bounds]
        starts, lines = offsets_of(runs.size)[self.bounds], np.diff(batch.line_bounds)
        with self._data() as batch.data:
            found = parser.parse(batch.data, starts, lines, self.given, self.targets, marked)
        batch.first, batch.bounds = self.first, found["bounds"]
        batch.texts = TextLists(Texts(found["text"], found["text_offsets"]), found["text_bounds"])
        batch.text_of, batch.row_of, batch.dense = found["text_of"], found["row_of"], found["dense"]
        batch.names, batch.missed = parser.sparse_names, parser.missed()
        if len(found["indices"]):
            batch.sparse = Sparse(
                found["indptr"], found["indices"], found["values"], len(batch.names)
            )
        if self.has_targets:
            batch.targets = found["targets"]
        batch.references, batch.sources = self.references, self.sources
        batch.marks, batch.tally = found["marks"], found["tally"]
        return batch

    @contextmanager
    def _data(self) -> Iterator[Bytes]:
        """The lines, end to end. A fault in them becomes an error that names the line."""
        runs, data = self.runs, np.empty(0, np.uint8)
        handles = np.array([file.handle.fileno() for file in self.files])
        try:
            data = parsing.read_extents(handles[runs.file], runs.offset, runs.size)
            yield data
        except parsing.Fault as fault:
            cause = explain(fault, self.layout.style, self.groups)
            raise self._error_at(data, fault.place, cause) from None

    def _error_at(self, data: Bytes, place: int, cause: str) -> InputError:
        starts = offsets_of(self.runs.size)
        run = np.searchsorted(starts, place, side="right") - 1
        line = self.runs.line[run] + np.count_nonzero(data[starts[run] : place] == ord("\n"))
        return at(self.files[self.runs.file[run]].name, line, cause)
