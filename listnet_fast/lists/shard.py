"""Whole lists in memory, column by column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._kernels import screen, terms
from .._kernels.block import PADDING, Block
from .._support.arrays import Codes, Doubles, Flags, Floats, Ints, offsets_of
from ..formats.batch import Batch, Sparse


@dataclass(frozen=True, eq=False, repr=False)
class Shard:
    """List i is rows start[i] to stop[i] - 1. Arrays by row end in PADDING zeros.

    Dense values are stored less a value of their own list, which changes no ranking and makes
    single precision safe.
    """

    ids: Ints  # by list: its position among all lists
    start: Ints
    stop: Ints
    first: Floats  # (statistics, lists): those of each list's first line, usable or not
    dense: Floats  # (columns, rows)
    stats: Floats  # (statistics, rows)
    gain: Floats  # by row: the sentence-level metric, higher being better, less the list's best
    sparse: Sparse | None
    low: Doubles  # by column: the range of the values as they were read
    high: Doubles
    scale: Doubles  # by column: kernels multiply by this, so weights are on the scaled values
    unit: float = 1.0  # a power of two near the size of the statistics; see on_grid in vector.pxd

    @classmethod
    def of(cls, batch: Batch, stats: Floats, gains: Doubles, columns: Ints) -> Shard:
        """The usable rows of a batch; row j has column `columns[j]` of `stats` and `gains`."""
        usable, sparse = batch.usable(), batch.sparse
        if sparse is not None and not np.isfinite(sparse.values).all():
            usable[sparse.entry_rows()[~np.isfinite(sparse.values)]] = False
        centres, low, high = screen.centres(batch.dense, batch.bounds, usable)
        packed = screen.pack(batch.dense, batch.bounds, usable, centres, stats, gains, columns)
        dense, row_stats, gain, bounds, kept = packed
        if sparse is not None and not usable.all():
            sparse = sparse.take(kept)
            sparse.values[~np.isfinite(sparse.values)] = 0  # in a list with no usable row
        ids = np.arange(batch.first, batch.first + len(batch))
        first = stats.take(columns[batch.bounds[:-1]], axis=1)
        return cls(
            ids,
            bounds[:-1],
            bounds[1:],
            first,
            dense,
            row_stats,
            gain,
            sparse,
            low,
            high,
            np.ones(len(low)),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Shard]) -> Shard:
        """One shard from several whose sparse features are numbered alike."""
        if len(parts) == 1:
            return parts[0]
        shifts = offsets_of([part.rows for part in parts]).tolist()

        def joined(columns: Sequence[Floats]) -> Floats:
            return np.concatenate(
                [*(x[..., :-PADDING] for x in columns[:-1]), columns[-1]], axis=-1
            )

        sparse = None
        if any(part.sparse is not None for part in parts):
            blocks = [part.sparse or Sparse.empty(part.rows) for part in parts]
            sparse = Sparse(
                offsets_of(np.concatenate([np.diff(block.indptr) for block in blocks])),
                np.concatenate([block.indices for block in blocks]),
                np.concatenate([block.values for block in blocks]),
                max(block.width for block in blocks),
            )
        return replace(
            parts[0],
            ids=np.concatenate([part.ids for part in parts]),
            start=np.concatenate([part.start + shifts[i] for i, part in enumerate(parts)]),
            stop=np.concatenate([part.stop + shifts[i] for i, part in enumerate(parts)]),
            first=np.concatenate([part.first for part in parts], axis=1),
            dense=joined([part.dense for part in parts]),
            stats=joined([part.stats for part in parts]),
            gain=joined([part.gain for part in parts]),
            sparse=sparse,
            low=np.min([part.low for part in parts], axis=0),
            high=np.max([part.high for part in parts], axis=0),
        )

    @property
    def rows(self) -> int:
        return len(self.gain) - PADDING

    @property
    def size(self) -> int:
        """In bytes."""
        arrays = self.ids, self.start, self.stop, self.first, self.dense, self.stats, self.gain
        entries = 8 * (self.rows + len(self.sparse.values)) if self.sparse else 0
        return sum(array.nbytes for array in arrays) + entries

    @cached_property
    def block(self) -> Block:
        return Block(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "block"}

    def select(self, keep: Flags) -> Shard:
        """The lists whose position is marked in `keep`. No row is copied."""
        mine = keep[self.ids]
        return replace(
            self,
            ids=self.ids[mine],
            start=self.start[mine],
            stop=self.stop[mine],
            first=self.first.compress(mine, axis=1),
        )

    def scaled(self, scale: Doubles, unit: float) -> Shard:
        return replace(self, scale=scale, unit=unit)

    def without_sparse(self) -> Shard:
        return replace(self, sparse=None)

    def renumber_sparse(
        self, columns: int, numbers: Codes, vocabulary: int, densify: bool
    ) -> Shard:
        """With only its first dense `columns`, and its sparse features given their final `numbers`.

        With `densify` those become further dense columns.
        """
        dense, low, high = self.dense[:columns], self.low[:columns], self.high[:columns]
        sparse = self.sparse or (Sparse.empty(self.rows) if vocabulary else None)
        if sparse is not None:
            sparse = sparse._replace(
                indices=terms.renumbered(sparse.indices, numbers), width=vocabulary
            )
            if densify:
                extra = np.zeros((vocabulary, len(self.gain)), np.float32)
                extra[sparse.indices, sparse.entry_rows()] = sparse.values
                dense, sparse = np.concatenate([dense, extra]), None
                low = np.append(low, extra[:, :-PADDING].min(axis=1))
                high = np.append(high, extra[:, :-PADDING].max(axis=1))
        return replace(
            self, dense=dense, sparse=sparse, low=low, high=high, scale=np.ones(len(dense))
        )
