"""Lists whose lines lie anywhere in a `Store`: those of systems, ESPnet and mlm-scoring."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._support.arrays import Doubles, Ints
from .base import Source
from .batch import Batch, Request
from .memory import without_markers
from .store import Store, Stretches

AnyStored = TypeVar("AnyStored", bound="StoredSource")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StoredSource(Source):
    """`BY_LINE` names its arrays that are by line."""

    BY_LINE: ClassVar[tuple[str, ...]] = ("rows",)

    store: Store
    rows: Ints  # of the store; a smaller type of integer will do

    @abstractmethod
    def values(self, rows: Stretches) -> tuple[Doubles, Doubles | None]:
        """The features and the totals of its lines, which are these rows of the store."""

    def _by_line(self, lines: Ints | slice) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in self.BY_LINE}
        return {name: array[lines] for name, array in arrays.items() if array is not None}

    @property
    def index_bytes(self) -> int:
        return super().index_bytes + sum(x.nbytes for x in self._by_line(slice(None)).values())

    @property
    def reader_bytes(self) -> int:
        return self.store.memory_bytes

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        return self._by_line(slice(self.line_bounds[start], self.line_bounds[stop]))

    def excerpt(self, positions: Ints, depths: Ints) -> tuple[StoredSource, Ints]:
        lines, bounds = self.excerpt_lines(positions, depths)
        ids, arrays = self.ids[positions], self._by_line(lines)
        return replace(self, ids=ids, line_bounds=bounds, byte_bounds=bounds, **arrays), lines

    def portable(self: AnyStored) -> AnyStored:
        store = self.store.copy_of(Stretches.of_rows(self.rows))
        return replace(self, files=(), store=store, rows=np.arange(store.rows))

    def batches(self, request: Request = Request()) -> Iterator[Batch]:
        if request.needs_total and not self.has_total:
            raise self.error(0, "there are no scores, which the model uses as a feature")
        for part in self.batch_parts():
            rows = Stretches.of_rows(part.rows)
            dense, totals = part.values(rows)
            batch = Batch.from_arrays(
                part.line_bounds,
                dense if part.given is None else np.hstack([dense, part.given]),
                request,
                texts=without_markers(part.store.texts(rows), part.subwords),
                totals=totals,
                targets=part.targets,
            )
            yield part.with_sentences(batch)
