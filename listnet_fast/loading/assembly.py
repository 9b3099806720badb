"""From shards to `Lists`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._kernels.names import Names
from .._kernels.resemblance import hashes
from .._support.arrays import Codes
from .._support.texts import Texts
from ..executors.base import Shards
from ..features import LEARNT, PREFIXES
from ..formats.counts import Counts
from ..formats.schema import FEW_SPARSE, TOTAL, ColumnGroup, width_of
from ..lists.container import Lists
from ..lists.preprocessing import FeatureSpec, Preprocessing
from ..lists.scales import with_feature_scales
from ..lists.shard import Shard
from ..metrics.base import Metric
from .building import ShardReport


def assemble(
    shards: Shards,
    reports: Sequence[ShardReport],
    groups: Sequence[ColumnGroup],
    metric: Metric,
    preprocessing: Preprocessing,
    threads: int,
    with_total: bool = False,
    pooled: bool = False,
) -> Lists:
    """Decides what no shard can know alone: the total's use, sparse numbering and scales."""
    counts = Counts.sum(report.counts for report in reports)
    left_out = ""
    if groups and groups[-1].name == TOTAL:
        left_out = _against_total(counts, pooled) if with_total else ""
        if left_out or not with_total:
            groups = groups[:-1]
    sparse_names, numbers = _number_sparse(reports, preprocessing.features)
    densify = len(sparse_names) <= FEW_SPARSE and not preprocessing.has(*LEARNT)
    changes = [(width_of(groups), of_shard, len(sparse_names), densify) for of_shard in numbers]
    shards = shards.apply_each(Shard.renumber_sparse, changes)
    if densify:
        groups, sparse_names = [*groups, *map(ColumnGroup, sparse_names)], Texts.of([])
    unknown = np.ones(width_of(groups))
    lists = Lists(
        shards=shards,
        ids=np.arange(counts.lists),
        groups=tuple(groups),
        sparse_names=sparse_names,
        metric=metric,
        preprocessing=preprocessing,
        counts=counts,
        total_left_out=left_out,
        spread=unknown,
        gain_spread=1.0,
        extent=unknown,
        scale=unknown,
        unit=1.0,
        threads=threads,
        fingerprints=np.concatenate([report.fingerprints for report in reports]),
    )
    return with_feature_scales(lists)


def _against_total(counts: Counts, pooled: bool) -> str:
    """Why the decoder's total cannot be a feature; empty if it can."""
    if counts.disagreements:
        return "repeats disagree on it"
    if counts.no_total:
        return "some lines lack it"
    return "runs are pooled" if pooled else ""


def _number_sparse(
    reports: Sequence[ShardReport], specs: Sequence[FeatureSpec]
) -> tuple[Texts, list[Codes]]:
    """The names of all sparse features, and the numbers that those of each shard have among them.

    The input's names, and those of each computed feature, appear in the same order however the
    input is divided. But they take turns batch by batch, so they are sorted by their feature.
    """
    names = Names()
    numbers = [names.add(report.sparse_names) for report in reports]
    if any(spec.kind in LEARNT for spec in specs):
        from ..features.references import marked_terms

        # A term that only references have gets a weight too. Its hash gives it a place.
        terms = marked_terms(names.texts())
        names.add(terms.take(np.argsort(hashes(terms))))
    texts = names.texts()
    feature_of = np.zeros(len(texts), np.int64)
    for position, spec in enumerate(specs, 1):
        if spec.kind in PREFIXES:
            feature_of[texts.start_with(PREFIXES[spec.kind])] = position
    if (feature_of == feature_of[:1]).all():
        return texts, numbers
    order = np.argsort(feature_of, kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return texts.take(order), [places[of_shard] for of_shard in numbers]
