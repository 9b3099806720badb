"""Word and bigram weights from counting how often the system is right to output each.

A list's metric says little about any one of its words, but its reference says exactly which were
right. The counts give every term a value, and the tuner learns one weight for the values of
each kind of term. docs/recipe.md has the formula.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._kernels import presence
from .._kernels.names import Names
from .._support.arrays import Codes, Doubles, Flags, Floats, Ints, dot, offsets_of
from .._support.texts import Texts
from ..features import PREFIXES
from ..features.references import COUNTED, IN_REFERENCE
from ..formats.batch import Sparse
from ..formats.schema import ColumnGroup
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..lists.shard import Shard
from .base import Fit

COLUMNS = ColumnGroup("@hit-rates", len(COUNTED))
_OCCURRENCE_BYTES = 160  # for one term in one list, while the values are worked out
_SHRINKAGE = 2  # imagined lists in which a term did as usual


class HitRates:
    """`lists` has the summed values as dense columns in place of the terms.

    There each list's values are counted without that list, as they will be for a new one.
    """

    def __init__(self, lists: Lists) -> None:
        names = lists.sparse_names
        self._kinds = np.array([names.start_with(PREFIXES[kind]) for kind in COUNTED])
        marks = names.start_with(IN_REFERENCE)
        self._others = ~(marks | self._kinds.any(axis=0))
        by_shard, count = [], 0
        for found in lists.map(presence.occurrences):
            by_shard.append(found)
            count += len(found[1])
            lists.shards.reserve(_OCCURRENCE_BYTES * count, "counting word hit rates")
        sizes, terms, shares, covariances = map(np.concatenate, zip(*by_shard, strict=True))
        owners = np.repeat(np.arange(len(lists)), sizes)
        events = shares < 1
        if marks.any():
            outcomes, sentences = _in_references(names, marks, owners, terms)
            events &= sentences[owners] >= 0
        else:  # with targets alone: how much better the hypotheses with the term are
            outcomes = covariances / np.where(events, shares * (1 - shares), 1) / lists.gain_spread
            sentences = np.arange(len(lists))
        kinds = self._kinds[:, terms]
        residuals = np.zeros(len(terms))
        for of_kind in kinds & events:
            residuals[of_kind] = _residuals(outcomes[of_kind], shares[of_kind])
        sums, counts = (np.bincount(terms, x, len(names)) for x in (residuals, events))
        self._values = sums / (counts + _SHRINKAGE)

        _, pair = np.unique(sentences[owners] * len(names) + terms, return_inverse=True)
        own_sums, own_counts = (np.bincount(pair, x)[pair] for x in (residuals, events))
        unseen = (sums[terms] - own_sums) / (counts[terms] - own_counts + _SHRINKAGE)
        cuts = np.cumsum([len(found[1]) for found in by_shard])[:-1]
        values = np.split((kinds * unseen).astype(np.float32), cuts, axis=1)
        args = [
            (offsets_of(found[0]), found[1], part, self._others if self._others.any() else None)
            for found, part in zip(by_shard, values, strict=True)
        ]
        self.lists = with_feature_scales(
            replace(
                lists,
                shards=lists.shards.apply_each(_with_columns, args),
                groups=(*lists.groups, COLUMNS),
                sparse_names=names.take(np.flatnonzero(self._others)),
            )
        )

    def spread_out(self, fit: Fit) -> Fit:
        """A fit to `self.lists` as the same model on the lists that have the terms."""
        rule = fit.rule and fit.rule._replace(weights=self._by_term(fit.rule.weights))
        trained = fit.training_sums(self.lists)  # with no list's own words counted
        return fit._replace(weights=self._by_term(fit.weights), rule=rule, trained=trained)

    def _by_term(self, weights: Doubles) -> Doubles:
        width = self.lists.width
        dense, by_kind, others = np.split(weights, [width - COLUMNS.width, width])
        sparse = (by_kind[:, None] * self._kinds).sum(axis=0) * self._values
        sparse[self._others] = others
        return np.append(dense, sparse)


def _in_references(names: Texts, marks: Flags, owners: Ints, terms: Codes) -> tuple[Doubles, Ints]:
    """Whether each occurrence's list has the term in a reference; and a number for each list.

    Lists with the same references share their number, and it is -1 if they are not known.
    """
    table, places = Names(), np.flatnonzero(marks)
    table.add(names)
    meant = np.full(len(names), -1)
    starts, stops = names.offsets[places] + len(IN_REFERENCE), names.offsets[places + 1]
    meant[places] = table.find(Texts.spans(names.data, starts, stops))
    marked = meant[terms] >= 0
    keys = owners * len(names)
    hits = np.isin(keys + terms, (keys + meant[terms])[marked])
    # Sums of random numbers tell sets of marks apart.
    tags = np.random.default_rng(0).integers(1, 2**32, len(names)) * marks
    prints = np.bincount(owners, tags[terms])
    return hits.astype(np.float64), np.where(
        prints > 0, np.unique(prints, return_inverse=True)[1], -1
    )


def _residuals(outcomes: Doubles, shares: Doubles) -> Doubles:
    """What a straight line in the share of hypotheses with the term does not explain."""
    if not len(shares):
        return outcomes
    x, y = shares - shares.mean(), outcomes - outcomes.mean()
    residuals: Doubles = y - x * dot(x, y) / (dot(x, x) + 1e-9)
    return residuals


def _with_columns(
    shard: Shard, offsets: Ints, terms: Codes, values: Floats, others: Flags | None
) -> Shard:
    columns = [presence.own_scores(shard, offsets, terms, row.copy()) for row in values]
    sparse = None
    if others is not None and shard.sparse:
        indptr, indices, numbers, _ = shard.sparse
        kept = others[indices]
        renumbered = (np.cumsum(others) - 1).astype(np.int32)[indices[kept]]
        sparse = Sparse(offsets_of(kept)[indptr], renumbered, numbers[kept], int(others.sum()))
    return replace(
        shard,
        dense=np.vstack([shard.dense, *columns]),
        sparse=sparse,
        low=np.append(shard.low, np.min(columns, axis=1)),
        high=np.append(shard.high, np.max(columns, axis=1)),
        scale=np.append(shard.scale, np.ones(len(columns))),
    )
