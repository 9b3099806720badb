"""Lists that are arrays in memory: from Python's objects, a matrix or Moses' data files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._kernels import parsing
from .._kernels.names import Names
from .._support.arrays import Doubles, Ints, offsets_of
from .._support.texts import TextLists, Texts
from ..errors import InputError
from .base import MAX_LIST_LINES, Format, Source
from .batch import Batch, Request, Sparse
from .schema import ColumnGroup


def without_markers(texts: Texts, subwords: tuple[str, ...]) -> Texts:
    """The texts with these kinds of subword marker undone, as the parser does it."""
    if not subwords:
        return texts
    return parsing.clean(texts, sum(parsing.CLEANING[name] for name in subwords))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MemorySource(Source):
    """Its arrays are by line. Nothing of it is written to disk."""

    dense: Doubles
    texts: Texts | None = None
    totals: Doubles | None = None
    own_targets: Doubles | None = None
    sparse: Sparse | None = None
    sparse_names: Texts | None = None
    held_sentences: Mapping[str, TextLists] = field(default_factory=dict)  # by role

    @classmethod
    def of(
        cls, bounds: Ints, groups: tuple[ColumnGroup, ...], dense: Doubles, **arrays: Any
    ) -> MemorySource:
        """Lists numbered from 0; list i is lines bounds[i] to bounds[i + 1] - 1."""
        if np.diff(bounds).max() > MAX_LIST_LINES:
            raise InputError(f"a list is past the limit of {MAX_LIST_LINES:,} hypotheses")
        byte_bounds = bounds * (dense.itemsize * dense.shape[1] + 1)
        if (texts := arrays.get("texts")) is not None:
            byte_bounds += texts.offsets[bounds]
        if (sparse := arrays.get("sparse")) is not None:
            byte_bounds += 8 * sparse.indptr[bounds]
        return cls(
            format=Format(),
            ids=np.arange(len(bounds) - 1),
            line_bounds=bounds,
            byte_bounds=byte_bounds,
            groups=groups,
            has_total=arrays.get("totals") is not None,
            has_own_targets=arrays.get("own_targets") is not None,
            total_sign=1,
            first_id=0,
            dense=dense,
            **arrays,
        )

    def error(self, position: int, cause: str) -> InputError:
        return InputError(f"list {self.ids[position]}: {cause}")

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        first, last = self.line_bounds[start], self.line_bounds[stop]
        return {
            "dense": self.dense[first:last],
            "texts": self.texts and self.texts.part(first, last),
            "totals": None if self.totals is None else self.totals[first:last],
            "own_targets": None if self.own_targets is None else self.own_targets[first:last],
            "sparse": self.sparse and self.sparse.part(first, last),
            "held_sentences": {},
        }

    def excerpt(self, positions: Ints, depths: Ints) -> tuple[MemorySource, Ints]:
        lines, bounds = self.excerpt_lines(positions, depths)
        taken = replace(
            self,
            ids=self.ids[positions],
            line_bounds=bounds,
            byte_bounds=bounds,
            dense=self.dense[lines],
            texts=self.texts and self.texts.take(lines),
            totals=None if self.totals is None else self.totals[lines],
            own_targets=None,
            sparse=self.sparse and self.sparse.take(lines),
        )
        return taken, lines

    def own_sentences(self, role: str, threads: int) -> TextLists | None:
        return self.held_sentences.get(role)

    def batches(self, request: Request = Request()) -> Iterator[Batch]:
        if request.needs_total and not self.has_total:
            raise self.error(0, "there are no scores, which the model uses as a feature")
        names = Names()
        if self.sparse_names is not None:
            names.add(self.sparse_names)
        for part in self.batch_parts():
            batch = part.with_sentences(part._batch(request))
            batch.names = names
            yield batch

    def _batch(self, request: Request) -> Batch:
        own_targets = self.own_targets if request.targets else None
        return Batch.from_arrays(
            self.line_bounds,
            self.dense if self.given is None else np.hstack([self.dense, self.given]),
            request,
            texts=self.texts and without_markers(self.texts, self.subwords),
            totals=self.totals,
            targets=own_targets if self.targets is None else self.targets,
            sparse=self.sparse,
        )


def bounds_of(labels: Any, rows: int) -> tuple[Ints, Ints]:
    """The rows in order of their lists' labels, and the bounds of the lists in that order."""
    labels = np.asarray(labels)
    if labels.shape != (rows,):
        raise InputError(
            f"groups has shape {labels.shape}, expected one label for each of {rows:,} rows"
        )
    try:
        if (labels != labels).any():
            raise InputError("groups holds NaN, expected a label for every row")
        if labels.dtype == object:  # so that only the distinct ones are compared in Python
            places = {label: place for place, label in enumerate(sorted(set(labels)))}
            labels = np.fromiter(map(places.get, labels), np.int64, rows)
        order = np.argsort(labels, kind="stable")
    except TypeError as error:
        raise InputError(f"the labels in groups cannot be compared: {error}") from None
    labels = labels[order]
    starts = np.flatnonzero(np.concatenate([[True], labels[1:] != labels[:-1], [True]]))
    return order, offsets_of(np.diff(starts))
