"""The user's records again, with the choice or further features as new columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..._support.arrays import Doubles, Ints, offsets_of
from ...errors import InputError, quoted
from ..base import Source
from ..store import Stretches
from .roles import MARK
from .source import Origin, TableSource
from .table import Record

SCORE, RANK, TEXT, INDEX, SCORES, RANKS = (
    MARK + name for name in ("score", "rank", "text", "index", "scores", "ranks")
)


class Marked(NamedTuple):
    """Records, a few at a time, and the types of the columns that were added to them."""

    origin: Origin
    records: Iterable[list[Record]]
    added: Mapping[str, pa.DataType]


def _records(origin: Origin, order: Ints) -> Iterator[tuple[Ints, list[Record]]]:
    """These records with their numbers. One that is read before its turn is held until then."""
    rising, needed = np.sort(order), np.maximum.accumulate(order)
    held: dict[int, Record] = {}
    read = done = 0
    for table in origin.tables:
        for batch in table.whole_batches():
            numbers = rising[slice(*np.searchsorted(rising, [read, read + len(batch)]))]
            records = table.records_of(batch, numbers - read)
            held.update(zip(numbers.tolist(), records, strict=True))
            read += len(batch)
            ready = order[done : np.searchsorted(needed, read)]
            done += len(ready)
            yield ready, [held.pop(number) for number in ready.tolist()]
    if read != origin.record_starts[-1]:
        raise InputError(f"{origin.tables[0].name} changed while it was read; run again")


def _with_columns(
    origin: Origin, order: Ints, columns: Callable[[Ints], Mapping[str, list[Any]]]
) -> Iterator[list[Record]]:
    for numbers, records in _records(origin, order):
        for name, values in columns(numbers).items() if records else ():
            for record, value in zip(records, values, strict=True):
                record[name] = value
        yield records


def _plain(values: Doubles | Ints) -> list[Any]:
    """With None where there is no finite number, which JSON could not hold."""
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _by_record(values: Doubles | Ints, bounds: Ints, records: Ints) -> list[list[Any]]:
    """The values of the rows of consecutive records."""
    cuts = (bounds[records[0] : records[-1] + 2] - bounds[records[0]]).tolist()
    items = _plain(values[bounds[records[0]] : bounds[records[-1] + 1]])
    return [items[start:stop] for start, stop in pairwise(cuts)]


def with_choices(source: Source, scores: Doubles, reorder: bool) -> Marked:
    """`scores` are by line. `reorder` keeps every candidate's row, and gives each its rank."""
    assert isinstance(source, TableSource) and source.origin is not None
    origin, rows, sizes = source.origin, source.rows(), np.diff(source.line_bounds)
    best_first = rows[np.lexsort((-scores, np.repeat(np.arange(len(source)), sizes)))]
    by_row, ranks = np.full(source.store.rows, np.nan), np.zeros(source.store.rows, np.int64)
    by_row[rows] = scores
    ranks[best_first] = np.arange(1, len(rows) + 1) - np.repeat(offsets_of(sizes)[:-1], sizes)
    chosen, bounds = best_first[source.line_bounds[:-1]], origin.row_bounds
    if bounds is None:
        added = {SCORE: pa.float64(), RANK: pa.int64()}
        order = best_first if reorder else chosen
        records = _with_columns(
            origin, order, lambda some: {SCORE: _plain(by_row[some]), RANK: ranks[some].tolist()}
        )
        return Marked(origin, records, added)
    choice = np.full(len(bounds) - 1, -1)  # by record; -1 if it holds no list's best candidate
    choice[origin.records_of(chosen)] = chosen

    def columns(some: Ints) -> dict[str, list[Any]]:
        best, has_choice = np.maximum(choice[some], 0), (choice[some] >= 0).tolist()
        found = {
            TEXT: list(source.texts_of(Stretches.of_rows(best))),
            INDEX: (best - bounds[some]).tolist(),
            SCORE: _plain(by_row[best]),
        }
        found = {
            name: [x if known else None for x, known in zip(values, has_choice, strict=True)]
            for name, values in found.items()
        }
        if reorder:
            found |= {
                SCORES: _by_record(by_row, bounds, some),
                RANKS: _by_record(ranks, bounds, some),
            }
        return found

    added = {TEXT: pa.string(), INDEX: pa.int64(), SCORE: pa.float64()}
    if reorder:
        added |= {SCORES: pa.list_(pa.float64()), RANKS: pa.list_(pa.int64())}
    return Marked(origin, _with_columns(origin, np.arange(len(choice)), columns), added)


def with_features(source: Source, names: list[str], values: Doubles) -> Marked:
    """`values` are by line, with a column for each name."""
    assert isinstance(source, TableSource) and source.origin is not None
    origin, by_row = source.origin, np.empty_like(values)
    by_row[source.rows()] = values
    bounds = origin.row_bounds
    for table in origin.tables:
        for name in {key for record in table.sample() for key in record} & set(names):
            raise InputError(f"{table.name} already has a column named {quoted(name)}")

    def columns(some: Ints) -> dict[str, list[Any]]:
        return {
            name: _plain(column[some]) if bounds is None else _by_record(column, bounds, some)
            for name, column in zip(names, by_row.T, strict=True)
        }

    kind = pa.float64() if bounds is None else pa.list_(pa.float64())
    records = _with_columns(origin, np.arange(origin.record_starts[-1]), columns)
    return Marked(origin, records, dict.fromkeys(names, kind))
