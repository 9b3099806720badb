"""What a features.dat and a scores.dat hold together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._kernels.alike import distinct_rows
from .._kernels.names import Names
from .._support.arrays import Floats, Ints, offsets_of
from .._support.texts import Texts
from ..checks.overlap import fingerprints
from ..errors import InputError
from ..executors.threads import MemoryShards
from ..formats.batch import Batch, Sparse
from ..formats.counts import Counts
from ..formats.schema import ColumnGroup
from ..lists.container import Lists
from ..lists.preprocessing import Preprocessing
from ..lists.shard import Shard
from ..loading.assembly import assemble
from ..loading.building import ShardReport
from .scorer import Scorer


@dataclass(frozen=True)
class Table:
    """One row per hypothesis."""

    ids: Ints  # by row: its sentence
    columns: list[str]  # Moses' names for the dense ones, such as TM0_1
    dense: Floats  # (rows, columns)
    sparse: Sparse
    names: Texts  # of the sparse features
    kind: str  # the --sctype
    stats: Floats  # (rows, statistics), in the order of our metric
    config: str = ""  # the --scconfig, whose weights and beta turn statistics into a score

    @classmethod
    def joined(cls, tables: Sequence[Table]) -> Table:
        """The rows of all, sentence by sentence."""
        table = tables[0]
        for other in tables:
            if (other.columns, other.kind) != (table.columns, table.kind):
                raise InputError("the data files differ in their dense features or their metric")
        if len(tables) > 1:
            names = Names()
            indices = np.concatenate([names.add(t.names)[t.sparse.indices] for t in tables])
            indptr = offsets_of(np.concatenate([np.diff(t.sparse.indptr) for t in tables]))
            values = np.concatenate([t.sparse.values for t in tables])
            table = replace(
                table,
                ids=np.concatenate([t.ids for t in tables]),
                dense=np.concatenate([t.dense for t in tables]),
                sparse=Sparse(indptr, indices, values, len(names)),
                names=names.texts(),
                stats=np.concatenate([t.stats for t in tables]),
            )
        in_order = (table.ids[1:] >= table.ids[:-1]).all()
        return table if in_order else table.take(np.argsort(table.ids, kind="stable"))

    @property
    def bounds(self) -> Ints:
        return np.flatnonzero(np.diff(self.ids, prepend=-1, append=-1))

    def take(self, rows: Ints) -> Table:
        return replace(
            self,
            ids=self.ids[rows],
            dense=self.dense.take(rows, axis=0),
            sparse=self.sparse.take(rows),
            stats=self.stats.take(rows, axis=0),
        )

    def _first_of(self, others: Floats) -> Table:
        """Of the rows of a sentence with the same dense values and `others`, the first."""
        key = np.concatenate([self.dense, others], axis=1)
        key += 0  # so that zero has one sign
        _, firsts, _ = distinct_rows(key, self.bounds)
        return self if len(firsts) == len(key) else self.take(firsts)

    def distinct_in_statistics(self) -> Table:
        """The duplicate rule of extractor and mert."""
        return self._first_of(self.stats)

    def distinct_in_features(self) -> Table:
        """That of kbmira. Sparse features are compared by a hash of 64 bits."""
        mixed = self.sparse.indices.astype(np.uint64) << 32 | self.sparse.values.view(np.uint32)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed *= np.uint64(factor)
            mixed ^= mixed >> 31
        hashes = np.diff(np.append(np.uint64(0), mixed.cumsum())[self.sparse.indptr])
        return self._first_of(hashes.view(np.uint16).reshape(-1, 4).astype(np.float32))

    def lists(self, threads: int) -> Lists:
        """Dense column k is named "@k". Sparse features keep their names."""
        metric = Scorer(self.kind, self.config).metric
        sparse = self.sparse if len(self.names) else None
        batch = Batch.from_arrays(self.bounds, self.dense, sparse=sparse)
        stats = np.ascontiguousarray(self.stats.T)
        gains = metric.sign * metric.sentence(stats)
        shard = Shard.of(batch, stats, gains, np.arange(len(gains)))
        counts = Counts(lists=len(batch), lines=len(gains), rows=shard.rows)
        groups = [ColumnGroup(f"@{k}") for k in range(len(self.columns))]
        reports, shards = (
            [ShardReport(counts, self.names, fingerprints(batch))],
            MemoryShards([shard], threads),
        )
        return assemble(shards, reports, groups, metric, Preprocessing(), threads)
