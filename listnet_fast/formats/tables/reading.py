"""One pass over tables, which stores each candidate's columns and notes where its list lies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ..._kernels import parsing
from ..._support.arrays import Doubles, Ints, offsets_of
from ..._support.parallel import prefetched
from ..._support.texts import Texts
from ...errors import InputError, counted, note, quoted
from ..base import Opening
from ..candidates import dense_groups
from ..schema import ColumnGroup
from ..store import Store
from ..streams import InputFile
from ..text.faults import explain
from .columns import Column
from .grouping import Grouping
from .roles import Roles, roles_of
from .source import Origin, TableSource
from .table import Table
from .values import NumberReader, ValueFault, Values, texts_in_place, texts_of, trimmed, values_of

Result = TypeVar("Result")


class _Candidates:
    """The candidates in one batch of a table's records, and their values."""

    def __init__(self, table: Table, roles: Roles, batch: pa.Table, first: int) -> None:
        self._table, self._roles, self._batch, self._first = table, roles, batch, first
        self.sizes: Ints = np.full(len(batch), len(roles.text))  # by record
        if roles.depth:
            self.sizes = values_of(batch, roles.text[0]).sizes[0]
        self.count = int(self.sizes.sum())

    def converted(
        self, column: Column, convert: Callable[[pa.Array], Result]
    ) -> tuple[Result, list[Ints]]:
        """The column's values, and the sizes of the arrays around them."""
        values = values_of(self._batch, column)
        try:
            return convert(values.items), values.sizes
        except ValueFault as fault:
            raise self._error(column, values, fault.place, fault.cause) from None

    def _error(self, column: Column, values: Values | None, place: int, cause: str) -> InputError:
        record = values.record_of(place) if values else place
        return self._table.error(self._first + record, f"{quoted(column.name)} {cause}")

    def _places(self, column: Column, sizes: list[Ints], may_be_shared: bool) -> Ints | None:
        """Each candidate's place among the column's values, or -1; None if they run parallel."""
        if not self._roles.depth or (sizes and (sizes[0] == self.sizes).all()):
            return None
        if not sizes:
            if not may_be_shared and (self.sizes > 1).any():
                cause = "has one value for the record, expected an array with one per candidate"
                raise self._error(column, None, int((self.sizes > 1).argmax()), cause)
            return np.repeat(np.arange(len(self.sizes)), self.sizes)
        # A record may lack the whole array.
        if (wrong := (sizes[0] != self.sizes) & (sizes[0] > 0) & (self.sizes > 0)).any():
            record = int(wrong.argmax())
            found, wanted = counted(sizes[0][record], "value"), self.sizes[record]
            raise self._error(column, None, record, f"has {found} for {counted(wanted, 'text')}")
        shifts = offsets_of(sizes[0])[:-1] - offsets_of(self.sizes)[:-1]
        places = np.arange(self.count) + np.repeat(shifts, self.sizes)
        return np.where(np.repeat(sizes[0] > 0, self.sizes), places, -1)

    def texts(self, columns: Sequence[Column], convert: Callable[[pa.Array], Texts]) -> Texts:
        """Several columns take turns."""
        found = []
        for column in columns:
            texts, sizes = self.converted(column, convert)
            if (places := self._places(column, sizes, False)) is not None:
                texts = Texts.concatenate([texts, Texts.of([""])]).take(places % (len(texts) + 1))
            found.append(texts)
        if len(found) == 1:
            return found[0]
        return Texts.concatenate(found).take(
            np.arange(self.count).reshape(len(found), -1).T.ravel()
        )

    def numbers(self, column: Column, read: NumberReader, width: int | None) -> Doubles:
        """A row of `width` numbers for each candidate. Without a width, an array is summed."""
        numbers, sizes = self.converted(column, read)
        rows = numbers[:, None]
        if column.depth > self._roles.depth:
            counts = sizes[-1]
            rows = np.full((len(counts), width or 1), np.nan)
            if width is None:
                numbers = np.where(np.isnan(numbers), 0, numbers)  # a first token has no score
                rows[counts > 0, 0] = np.add.reduceat(numbers, offsets_of(counts)[:-1][counts > 0])
            elif (wrong := (counts != width) & (counts > 0)).any():
                cause = f"has {counted(counts[wrong][0], 'number')}, and elsewhere {width:,}"
                raise self._error(column, Values(None, sizes[:-1]), int(wrong.argmax()), cause)
            else:
                rows[counts > 0] = numbers.reshape(-1, width)
        places = self._places(column, sizes, may_be_shared=width is not None)
        if places is not None:
            rows = np.vstack([rows, np.full(rows.shape[1], np.nan)])[places]
        return rows


def _trimmed_texts(items: pa.Array) -> Texts:
    return texts_of(trimmed(items))


def _checked_texts(items: pa.Array) -> Texts:
    """For the store, which needs no spare bytes after them."""
    texts = texts_in_place(items)
    long = np.flatnonzero(np.diff(texts.offsets) > parsing.MAX_WORDS)
    try:
        parsing.check_texts(texts.take(long))
    except parsing.Fault as fault:
        raise ValueFault(long[fault.place], f"cannot be read: {explain(fault)}") from None
    return texts


class _Reader:
    """Takes the candidates of one table after another."""

    def __init__(self, roles: Roles, opening: Opening) -> None:
        self._opening = opening
        self._widths = [roles.width_of(column) for column in roles.feature]
        self.store = Store(opening)
        self.grouping = Grouping(opening.input.per_source)
        self.sizes: list[Ints] = []  # by record, unless each is one candidate
        self.unknown_targets: list[Ints] = []  # rows
        self.records = 0

    def read(self, table: Table, roles: Roles) -> None:
        numbers = roles.feature + roles.score
        texts = (
            roles.id + roles.text + roles.answer + roles.references + roles.source + roles.target
        )
        readers = {x.steps: NumberReader(table.delimiter == ";") for x in numbers + roles.target}
        scale = 1 if self._opening.saves_memory else table.fastest_scale
        first, batches = 0, table.batches(texts, numbers, scale)
        if self._opening.threads > 1:
            batches = self._opening.closing.enter_context(closing(prefetched(batches)))
        for batch in batches:
            candidates = _Candidates(table, roles, batch, first)
            if candidates.count:
                answers = candidates.texts(roles.answer, _trimmed_texts) if roles.answer else None
                columns = self._numbers(candidates, roles, readers)
                self.store.append(columns, candidates.texts(roles.text, _checked_texts), answers)
            self.grouping.add(table, roles, candidates.converted, candidates.sizes, first)
            if not roles.are_flat:
                self.sizes.append(candidates.sizes)
            first += len(batch)
        self.grouping.end_table(table, first)
        self.records += first
        table.has_decimal_commas = any(reader.has_commas for reader in readers.values())

    def _numbers(
        self, candidates: _Candidates, roles: Roles, readers: dict[Any, NumberReader]
    ) -> list[Doubles]:
        """The store's columns: the features, then the score and the target if there are such.

        As in `Candidates`, a missing score is minus infinity. A missing target stays NaN.
        """

        def in_turn(columns: list[Column]) -> Doubles:
            found = [candidates.numbers(x, readers[x.steps], None) for x in columns]
            return np.hstack(found).ravel() if len(found) > 1 else found[0].ravel()

        scores: list[Doubles] = []
        for column, width in zip(roles.feature, self._widths, strict=True):
            scores.extend(candidates.numbers(column, readers[column.steps], width).T)
        if roles.score:
            scores.append(in_turn(roles.score))
        scores = list(map(_without_nan, scores))
        if not roles.target:
            return scores
        targets = in_turn(roles.target)
        self.unknown_targets.append(self.store.rows + np.flatnonzero(~np.isfinite(targets)))
        return [*scores, targets]


def _without_nan(scores: Doubles) -> Doubles:
    return np.fmax(scores, -np.inf) if np.isnan(scores.min()) else np.ascontiguousarray(scores)


def _shape(roles: Roles) -> list[Any]:
    """What tables must agree in to be read together."""
    widths = [roles.width_of(column) for column in roles.feature]
    return [roles.feature_names, widths, roles.are_flat, bool(roles.score), bool(roles.id)]


def _groups(roles: Roles, opening: Opening, name: str) -> tuple[ColumnGroup, ...]:
    widths = map(roles.width_of, roles.feature)
    try:
        return dense_groups(roles.feature_names, widths, bool(roles.score), opening.required)
    except InputError as error:
        raise InputError(f"{name}: {error}; give the same fields as in training") from None


def read_tables(
    tables: Sequence[Table], files: tuple[InputFile, ...], opening: Opening
) -> TableSource:
    """Tables with ids are pooled by id. Others follow one another, as the parts of a data set."""
    all_roles = [roles_of(table, opening.input) for table in tables]
    roles, name = all_roles[0], tables[0].name
    groups, reader, record_starts = _groups(roles, opening, name), _Reader(roles, opening), [0]
    for table, its_roles in zip(tables, all_roles, strict=True):
        if _shape(its_roles) != _shape(roles):
            raise InputError(f"{table.name}: its columns differ from those of {name}")
        try:
            reader.read(table, its_roles)
        except pa.ArrowNotImplementedError as error:
            raise InputError(f"{table.name}: a column's type cannot be read ({error})") from None
        record_starts.append(reader.records)
    if opening.saves_memory or not reader.store.memory_bytes:
        pa.default_memory_pool().release_unused()
    if not reader.store.rows:
        raise InputError(f"{name}: there are no candidates")
    sizes = np.concatenate(reader.sizes) if reader.sizes else None
    if sizes is not None and (empty := int(np.count_nonzero(sizes == 0))):
        note(f"{name}: {counted(empty, 'record has', 'records have')} no candidates")
    origin = Origin(tables, np.array(record_starts), None if sizes is None else offsets_of(sizes))
    return TableSource.of(
        origin,
        reader.grouping.finish(origin, opening.by_id),
        reader.store,
        files=files,
        groups=groups,
        feature_width=sum(map(roles.width_of, roles.feature)),
        has_total=bool(roles.score),
        total_sign=1 if roles.are_responses else None,
        has_own_targets=bool(roles.target),
        unknown_targets=np.concatenate([np.empty(0, np.int64), *reader.unknown_targets]),
        unused_columns=tuple(roles.unused),
    )
