"""The lists of tables, read from their stored columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._support.arrays import Ints, offsets_of, ranges
from ..._support.texts import TextLists, Texts
from ...errors import InputError, counted, note
from ..base import MAX_LIST_LINES, Format, Source
from ..batch import Batch, Request
from ..memory import without_markers
from ..schema import Schema, width_of
from ..store import Store, Stretches

if TYPE_CHECKING:
    from .table import Table

LIBRARY_BYTES = 130_000_000  # that Arrow and DuckDB keep once they have read a table


class Runs(NamedTuple):
    """Stretches of consecutive rows of the store that have one id."""

    id: Ints
    start: Ints
    rows: Ints
    table: Ints

    def take(self, which: Ints | slice) -> Runs:
        return Runs(*(column[which] for column in self))

    @property
    def stretches(self) -> Stretches:
        return Stretches(self.start, self.start + self.rows)


class Grouped(NamedTuple):
    runs: Runs
    keys: Texts | None  # as in `Source`
    numbered_lists: int  # how many there are, with candidates or without; 0 if the lists have ids
    sentence_ids: Ints  # in rising order
    sentences: Mapping[str, TextLists]  # by role, with a list for each of those ids


class Origin(NamedTuple):
    """Where the rows of the store came from. Records are counted through all the tables."""

    tables: Sequence[Table]
    record_starts: Ints  # table i has records record_starts[i] to record_starts[i + 1] - 1
    row_bounds: Ints | None  # the same for the rows of each record; None if each has one

    def records_of(self, rows: Ints) -> Ints:
        if self.row_bounds is None:
            return rows
        return np.searchsorted(self.row_bounds, rows, "right") - 1

    def error(self, row: int, cause: str) -> InputError:
        (record,) = self.records_of(np.array([row]))
        table = int(np.searchsorted(self.record_starts, record, "right")) - 1
        return self.tables[table].error(int(record - self.record_starts[table]), cause)


class Records(Format):
    """`writing` goes through the tables again, so nothing is written from the batches."""

    writes_records = keeps_table = True


class NumberedRecords(Records):
    """In Python, a record without candidates keeps its place among the choices."""

    first_id = 0
    has_ids = writes_records = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TableSource(Source):
    origin: Origin | None  # None on a worker
    store: Store
    runs: Runs
    run_bounds: Ints  # list i is runs run_bounds[i] to run_bounds[i + 1] - 1
    feature_width: int  # the first columns of the store's numbers
    unknown_targets: Ints  # the rows that lack one
    grouped: Grouped | None = None

    @classmethod
    def of(cls, origin: Origin, grouped: Grouped, store: Store, **fields: Any) -> TableSource:
        source = cls(
            format=NumberedRecords() if grouped.numbered_lists else Records(),
            origin=origin,
            store=store,
            grouped=grouped,
            keys=grouped.keys,
            first_id=0 if grouped.numbered_lists else None,
            sentences=grouped.numbered_lists,
            **_lists(grouped.runs, _bounds_by_id(grouped.runs), store),
            **fields,
        )
        if (sizes := np.diff(source.line_bounds)).max() > MAX_LIST_LINES:
            cause = f"the list is past the limit of {MAX_LIST_LINES:,} hypotheses"
            raise source.error(int(sizes.argmax()), cause)
        return source

    @property
    def name(self) -> str:
        return self.origin.tables[0].name if self.origin else super().name

    @property
    def schema(self) -> Schema:
        """Files that share no id are the parts of one run."""
        first_tables = self.runs.table[self.run_bounds[:-1]]
        pooled = (first_tables != self.runs.table[self.run_bounds[1:] - 1]).any()
        return super().schema._replace(pooled=bool(pooled))

    @property
    def ids_recur(self) -> bool:
        return len(self.runs.id) > len(self)

    @property
    def index_bytes(self) -> int:
        return super().index_bytes + sum(column.nbytes for column in self.runs)

    @property
    def reader_bytes(self) -> int:
        return self.store.memory_bytes + (LIBRARY_BYTES if self.origin else 0)

    def rows(self) -> Ints:
        """By line, its row of the store."""
        return ranges(*self.runs.stretches)

    def error(self, position: int, cause: str) -> InputError:
        if self.origin is None:
            return InputError(f"{self.name}, list {self.first + position}: {cause}")
        return self.origin.error(self.runs.start[self.run_bounds[position]], cause)

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        first, last = self.run_bounds[start], self.run_bounds[stop]
        return {
            "runs": self.runs.take(slice(first, last)),
            "run_bounds": self.run_bounds[start : stop + 1] - first,
        }

    def portable(self) -> TableSource:
        return replace(
            self,
            files=(),
            origin=None,
            grouped=None,
            store=self.store.copy_of(self.runs.stretches.merged()),
            runs=self.runs._replace(start=offsets_of(self.runs.rows)[:-1]),
        )

    def input_order(self) -> tuple[Ints, Ints]:
        in_input = np.argsort(self.runs.start)
        return self.runs.rows[in_input], np.argsort(in_input)

    def line_files(self) -> Ints | None:
        return np.repeat(self.runs.table, self.runs.rows) if self.runs.table.any() else None

    def excerpt(self, positions: Ints, depths: Ints) -> tuple[TableSource, Ints]:
        lines, bounds = self.excerpt_lines(positions, depths)
        return replace(self, **_lists(self._runs_of(lines), bounds, self.store)), lines

    def _runs_of(self, lines: Ints) -> Runs:
        """Each of these lines as a run of its own."""
        line_starts = offsets_of(self.runs.rows)
        owners = np.searchsorted(line_starts, lines, "right") - 1
        runs = self.runs.take(owners)
        return runs._replace(
            start=runs.start + lines - line_starts[owners], rows=np.ones_like(lines)
        )

    def own_sentences(self, role: str, threads: int) -> TextLists | None:
        if self.grouped is None or role not in self.grouped.sentences:
            return None
        places = np.searchsorted(self.grouped.sentence_ids, self.ids)
        return self.grouped.sentences[role].take(places)

    def with_known_targets(self) -> TableSource:
        if not len(self.unknown_targets):
            return self
        kept = ~np.isin(self.rows(), self.unknown_targets)
        if not kept.any():
            raise self.error(0, "no candidate has a target")
        left_out = counted(len(self.unknown_targets), "candidate has", "candidates have")
        note(f"{self.name}: {left_out} no target, and so no part in training or in any score")
        follows = np.append(False, kept[:-1])  # whether a line goes on with a run
        follows[offsets_of(self.runs.rows)[:-1]] = False
        starts = np.flatnonzero(kept & ~follows)
        sizes = np.add.reduceat(kept, starts, dtype=np.int64)
        runs = self._runs_of(starts)._replace(rows=sizes)
        lists = np.flatnonzero(np.logical_or.reduceat(kept, self.line_bounds[:-1]))
        return replace(
            self,
            unknown_targets=np.empty(0, np.int64),
            given=None if self.given is None else self.given[kept],
            source_sentences=self.source_sentences and self.source_sentences.take(lists),
            **_lists(runs, _bounds_by_id(runs), self.store),
        )

    def batches(self, request: Request = Request()) -> Iterator[Batch]:
        if request.needs_total and not self.has_total:
            raise InputError(f"{self.name}: the model uses the generator's score; give that field")
        for part in self.batch_parts():
            yield part.with_sentences(part._batch(request))

    def _batch(self, request: Request) -> Batch:
        rows = self.runs.stretches.merged()
        numbers, targets = self.store.numbers(rows), self.targets
        dense = numbers[:, : width_of(self.groups)]  # a lone score is a feature too
        if targets is None and self.has_own_targets and request.targets:
            targets = numbers[:, -1].copy()
            if not (known := np.isfinite(targets)).all():
                position = np.searchsorted(self.line_bounds, known.argmin(), "right") - 1
                cause = "a candidate has no target; to leave it out, give no references"
                raise self.error(int(position), cause)
        batch = Batch.from_arrays(
            self.line_bounds,
            dense if self.given is None else np.hstack([dense, self.given]),
            request,
            texts=self.texts_of(rows),
            totals=numbers[:, self.feature_width].copy() if self.has_total else None,
            targets=targets,
        )
        if self.store.has_answers:
            firsts = self.rows()[batch.first_lines()]
            batch.answers = partial(self.store.answers, Stretches.of_rows(firsts))
        return batch

    def texts_of(self, rows: Stretches) -> Texts:
        return without_markers(self.store.texts(rows), self.subwords)


def _bounds_by_id(runs: Runs) -> Ints:
    return np.flatnonzero(np.concatenate([[True], runs.id[1:] != runs.id[:-1], [True]]))


def _lists(runs: Runs, run_bounds: Ints, store: Store) -> dict[str, Any]:
    """The fields of a source that say where its lists lie."""
    line_bounds = offsets_of(runs.rows)[run_bounds]
    return {
        "runs": runs,
        "run_bounds": run_bounds,
        "ids": runs.id[run_bounds[:-1]],
        "line_bounds": line_bounds,
        "byte_bounds": offsets_of(store.bytes_of(runs.stretches))[run_bounds],
    }
