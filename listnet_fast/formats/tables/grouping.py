"""Which candidates make a list, and the references and source of each list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._kernels import parsing
from ..._kernels.names import Names
from ..._kernels.numbers import whole_numbers
from ..._support.arrays import Flags, Ints, offsets_of
from ..._support.texts import TextLists, Texts
from ...errors import InputError, quoted
from ..text.faults import explain
from .columns import Column
from .roles import Roles
from .source import Grouped, Origin, Runs
from .table import Table
from .values import flags_of, taken, texts_of, trimmed

# Gives a column's values, converted, and the sizes of the arrays around them.
Converted = Callable[[Column, Callable[[pa.Array], Any]], tuple[Any, list[Ints]]]

_SLOTS = 1 << 20  # for the items of an array of references


def _joined(texts: Texts, sizes: Ints, ending: bytes) -> Texts:
    """Each group of texts as one, with `ending` between them."""
    ended = texts.take(np.arange(len(texts)), ending)
    bounds = ended.offsets[offsets_of(sizes)]
    return Texts.spans(ended.data, bounds[:-1], bounds[1:] - len(ending) * (sizes > 0))


class _Sentences:
    """The texts of one role. A slot is a column, or a position in the arrays of a column."""

    def __init__(self, role: str) -> None:
        self._role, self._distinct = role, Names()
        self._found: list[Ints] = []  # rows of: a run, a slot, and the number of its text

    def add(self, columns: Sequence[Column], converted: Converted, runs: Ints, blank: bool) -> None:
        """`runs` are by record, and -1 for none. With `blank`, a null is an empty text."""
        for number, column in enumerate(columns):
            (texts, is_there), sizes = converted(column, _texts_and_presence)
            owners, slots = runs, np.zeros(len(texts), np.int64)
            if sizes and self._role == "source":  # the messages of a chat
                texts, is_there = _joined(texts, sizes[0], b"\n"), sizes[0] > 0
                slots = np.zeros(len(runs), np.int64)
            elif sizes:
                owners = np.repeat(runs, sizes[0])
                slots = np.arange(len(texts)) - np.repeat(offsets_of(sizes[0])[:-1], sizes[0])
            found = np.column_stack([owners, number * _SLOTS + slots, self._distinct.add(texts)])
            self._found.append(_distinct_rows(found[(is_there | blank) & (owners >= 0)]))

    def by_list(self, list_of: Ints, error: Callable[[int, str], InputError]) -> TextLists | None:
        """`list_of` is by run. A blank stands only where the list has no text in that slot."""
        if not self._found:
            return None
        texts, found = self._distinct.texts(), np.concatenate(self._found)
        found[:, 0] = list_of[found[:, 0]]
        try:
            parsing.check_texts(texts)
        except parsing.Fault as fault:
            position = found[(found[:, 2] == fault.place).argmax(), 0]
            raise error(position, f"the {self._role} cannot be read: {explain(fault)}") from None
        is_blank = np.diff(texts.offsets)[found[:, 2]] == 0
        found = _distinct_rows(np.insert(found, 2, is_blank, axis=1))
        repeats = np.append(False, (found[1:, :2] == found[:-1, :2]).all(axis=1))[: len(found)]
        if (clash := repeats & (found[:, 2] == 0)).any():
            place = int(clash.argmax())
            first, second = (quoted(texts[code]) for code in found[place - 1 : place + 1, 3])
            raise error(
                found[place, 0],
                f"the candidates of one list differ in their {self._role}: {first} and {second}. "
                "Name every column that tells the lists apart as a field id; for several "
                "references, give each its own column",
            )
        lists, _, _, codes = found[~repeats].T
        counts = np.bincount(lists, minlength=list_of.max() + 1)
        return TextLists(texts.take(codes), offsets_of(counts))


def _texts_and_presence(items: pa.Array) -> tuple[Texts, Flags]:
    return texts_of(items), flags_of(items.is_valid())


def _changes(rows: Ints) -> Flags:
    return np.append(True, (rows[1:] != rows[:-1]).any(axis=1))[: len(rows)]


def _distinct_rows(rows: Ints) -> Ints:
    """In rising order."""
    rows = rows[_changes(rows)]
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[_changes(rows)]


class Grouping:
    """Collects the runs of candidates with one id, as the records come."""

    def __init__(self, per_source: int | None) -> None:
        self._per_source, self._keys = per_source, Names()
        self._sentences = {role: _Sentences(role) for role in ("references", "source")}
        self._ids: list[Ints] = []  # by run: its place in `_keys`, or else its number
        self._sizes: list[Ints] = []  # by run
        self._table_ends: list[int] = []  # in runs
        self._runs = self._lists_before = 0

    def add(
        self, table: Table, roles: Roles, converted: Converted, sizes: Ints, first: int
    ) -> None:
        """For a batch whose records, from the table's `first` on, have so many candidates."""
        filled = np.flatnonzero(sizes)
        if not len(filled):
            return
        if roles.id:
            ids = self._numbered(table, roles.id, converted, filled, first)
        else:
            ids = self._lists_before + (first + filled) // (self._per_source or 1)
        is_new = np.append(True, ids[1:] != ids[:-1])
        starts = np.flatnonzero(is_new)
        self._ids.append(ids[starts])
        self._sizes.append(np.add.reduceat(sizes, filled[starts]))
        for role, sentences in self._sentences.items():
            if columns := getattr(roles, role):
                runs = np.full(len(sizes), -1)
                runs[filled] = self._runs + is_new.cumsum() - 1
                sentences.add(columns, converted, runs, table.delimiter is not None)
        self._runs += len(starts)

    def _numbered(
        self, table: Table, columns: list[Column], converted: Converted, filled: Ints, first: int
    ) -> Ints:
        """The place in `_keys` of each of these records' ids. Several columns make one id."""
        found = [converted(column, lambda items: items) for column in columns]
        firsts = np.arange(len(filled))  # only where an id changes is it worth spelling
        if len(found) == 1 and not found[0][1] and found[0][0].type != pa.null():
            items = found[0][0] if len(found[0][0]) == len(filled) else taken(found[0][0], filled)
            firsts = np.flatnonzero(np.append(True, ~flags_of(pc.equal(items[1:], items[:-1]))))
        records, parts = filled[firsts], []
        for column, (_, sizes) in zip(columns, found, strict=True):
            if sizes:
                texts = _joined(converted(column, texts_of)[0], sizes[0], b"\n").take(records)
            else:
                texts = converted(column, lambda x: texts_of(trimmed(taken(x, records))))[0]
            if (blank := np.diff(texts.offsets) == 0).any():
                cause = f"{quoted(column.name)} is empty, expected the id of its list"
                raise table.error(first + int(records[blank.argmax()]), cause)
            parts.append(texts)
        keys = parts[0]
        if len(parts) > 1:
            in_turn = np.arange(len(parts) * len(records)).reshape(len(parts), -1).T.ravel()
            keys = _joined(
                Texts.concatenate(parts).take(in_turn), np.full(len(records), len(parts)), b"\t"
            )
        return np.repeat(self._keys.add(keys).astype(np.int64), np.diff(firsts, append=len(filled)))

    def end_table(self, table: Table, records: int) -> None:
        lists, rest = divmod(records, self._per_source or 1)
        if rest:
            cause = f"has {records:,} rows, which --per-source {self._per_source} does not divide"
            raise InputError(f"{table.name} {cause}")
        self._lists_before += lists
        self._table_ends.append(self._runs)

    def finish(self, origin: Origin, by_id: bool) -> Grouped:
        """Without `by_id`, each stretch of the input with one id is a list."""
        ids, keys = np.concatenate(self._ids), self._keys.texts() if len(self._keys) else None
        if keys is not None:
            numbers = whole_numbers(keys)
            has_zeros = keys.start_with("0") & (np.diff(keys.offsets) > 1)  # "007" is not 7
            if numbers.min() >= 0 and not has_zeros.any():
                ids, keys = numbers[ids], None
        tables = np.searchsorted(self._table_ends, np.arange(len(ids)), "right")
        is_new = _changes(np.column_stack([ids, tables]))  # a run may go on in the next batch
        bounds = offsets_of(np.concatenate(self._sizes))[np.append(is_new, True)]
        runs = Runs(ids[is_new], bounds[:-1], np.diff(bounds), tables[is_new])
        known, firsts, list_of = np.unique(runs.id, return_index=True, return_inverse=True)

        def error(position: int, cause: str) -> InputError:
            return origin.error(runs.start[firsts[position]], cause)

        sentences = {
            role: found
            for role, some in self._sentences.items()
            if (found := some.by_list(list_of[is_new.cumsum() - 1], error)) is not None
        }
        if by_id:
            runs = runs.take(np.argsort(runs.id, kind="stable"))
        count = 0 if len(self._keys) else self._lists_before
        return Grouped(runs, keys, count, known, sentences)
