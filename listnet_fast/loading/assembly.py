"""From shards to `Lists`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Codes
from .._support.texts import Texts
from ..executors.base import Shards
from ..features import LEARNT
from ..formats.batch import total_sign
from ..formats.schema import FEW_SPARSE, TOTAL, ColumnGroup, width_of
from ..lists.container import Lists, Preprocessing
from ..lists.scales import with_feature_scales
from ..lists.shard import Shard
from ..metrics.base import Metric
from .building import ShardReport


def assemble(
    shards: Shards,
    notes: Sequence[ShardReport],
    groups: Sequence[ColumnGroup],
    metric: Metric,
    reading: Preprocessing,
    total: bool,
    threads: int,
) -> Lists:
    """Settles what no shard can know alone: the total's use, sparse numbering and scales."""
    counts: Counter[str] = Counter()
    for note in notes:
        counts.update(note.counts)
    unfit = counts["pooled"] or counts["disagreements"] or counts["no_total"]
    if groups and groups[-1].name == TOTAL and (unfit or not total):
        groups, counts["total_left_out"] = groups[:-1], total
    sparse_names, numbers = _numbered(notes)
    densify = len(sparse_names) <= FEW_SPARSE and LEARNT.keys().isdisjoint(reading.features)
    shards = shards.apply_each(
        Shard.renumber_sparse,
        [(width_of(groups), own, len(sparse_names), densify) for own in numbers],
    )
    if densify:
        groups, sparse_names = [*groups, *map(ColumnGroup, sparse_names)], Texts.of([])
    unknown = np.ones(width_of(groups))
    lists = Lists(
        shards=shards,
        ids=np.arange(counts["lists"]),
        groups=tuple(groups),
        sparse_names=sparse_names,
        metric=metric,
        reading=reading,
        counts=counts,
        total_sign=total_sign(counts),
        spread=unknown,
        gain_spread=1.0,
        extent=unknown,
        scale=unknown,
        unit=1.0,
        threads=threads,
    )
    return with_feature_scales(lists)


def _numbered(notes: Sequence[ShardReport]) -> tuple[Texts, list[Codes]]:
    """The names of all sparse features, and the numbers that those of each shard have among them.

    Names of one kind, the files' or a built-in feature's, appear in the same order however the
    input is divided. The kinds take turns batch by batch, so they are put apart.
    """
    names = Names()
    numbers = [names.add(note.sparse_names) for note in notes]
    texts = names.texts()
    starts = texts.offsets[:-1]
    kinds = np.where(texts.data[starts] == ord("@"), texts.data[starts + 1], 0)
    if (kinds == kinds[:1]).all():
        return texts, numbers
    order = np.argsort(kinds, kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return texts.take(order), [places[own] for own in numbers]
