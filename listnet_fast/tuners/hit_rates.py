"""Word and bigram weights from counting how often the system is right to output each.

A list's metric says little about any one of its words, but its reference says exactly which were
right. The counts give every term two values: its hit rate, and whether any reference has it. The
tuner learns one weight for each of the two and each kind of term. docs/recipe.md has the formula.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._kernels import presence
from .._kernels.names import Names
from .._kernels.resemblance import hashes
from .._support.arrays import Codes, Doubles, Flags, Floats, Ints, dot, offsets_of
from .._support.texts import Texts
from ..features import PREFIXES
from ..features.references import COUNTED, IN_REFERENCE, marked_terms
from ..formats.batch import Sparse
from ..formats.schema import HIT_RATES, ColumnGroup
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..lists.shard import Shard
from .base import Fit

_OCCURRENCE_BYTES = 200  # for one term in one list, while the values are worked out
_SHRINKAGE = 2  # imagined lists in which a term did as usual
_DIGITS = 6  # of the largest weight of a term. More would only make the model's file longer


class HitRates:
    """`lists` has the summed values as dense columns in place of the terms.

    There each list's values are counted without that list, as they will be for a new one.
    """

    def __init__(self, lists: Lists) -> None:
        names = lists.sparse_names
        counted = [kind for kind in COUNTED if lists.preprocessing.has(kind)]
        kinds = np.array([names.start_with(PREFIXES[kind]) for kind in counted])
        marks = names.start_with(IN_REFERENCE)
        self._others = ~(marks | kinds.any(axis=0))
        by_shard = _occurrences(lists)
        sizes, terms, shares, covariances = map(np.concatenate, zip(*by_shard, strict=True))
        owners = np.repeat(np.arange(len(lists)), sizes)
        events, sentences = shares < 1, np.arange(len(lists))
        if marks.any():
            outcomes, sentences, references = _in_references(names, marks, owners, terms)
            events &= sentences[owners] >= 0
        else:  # with targets alone: how much better the hypotheses with the term are
            outcomes = covariances / np.where(events, shares * (1 - shares), 1) / lists.gain_spread
        residuals = np.zeros(len(terms))
        for of_kind in kinds[:, terms] & events:
            residuals[of_kind] = _residuals(outcomes[of_kind], shares[of_kind])

        # Each kind of value by term, and by occurrence as it would be without its own sentence.
        sums, counts = (np.bincount(terms, x, len(names)) for x in (residuals, events))
        _, pair = np.unique(sentences[owners] * len(names) + terms, return_inverse=True)
        own_sums, own_counts = (np.bincount(pair, x)[pair] for x in (residuals, events))
        values = [sums / (counts + _SHRINKAGE)]
        unseen = [(sums[terms] - own_sums) / (counts[terms] - own_counts + _SHRINKAGE)]
        if marks.any():
            values.append(np.minimum(references, 1.0))
            unseen.append(np.minimum(references[terms] - outcomes, 1))
        self._values = np.vstack([kinds * each for each in values])  # (columns, terms)

        table = np.vstack([kinds[:, terms] * each for each in unseen]).T.astype(np.float32, "C")
        parts = np.split(table, np.cumsum([len(found[1]) for found in by_shard])[:-1])
        args = [
            (offsets_of(found[0]), found[1], part, self._others if self._others.any() else None)
            for found, part in zip(by_shard, parts, strict=True)
        ]
        self.lists = with_feature_scales(
            replace(
                lists,
                shards=lists.shards.apply_each(_with_columns, args),
                groups=(*lists.groups, ColumnGroup(HIT_RATES, len(self._values))),
                scale=np.append(lists.scale, np.ones(len(self._values))),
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
        dense, by_column, others = np.split(weights, [width - len(self._values), width])
        sparse = (by_column[:, None] * self._values).sum(axis=0)
        if sparse.any():
            sparse = sparse.round(_DIGITS - int(np.ceil(np.log10(np.abs(sparse).max()))))
        sparse[self._others] = others
        return np.append(dense, sparse)


def _occurrences(lists: Lists) -> list[tuple[Ints, Codes, Doubles, Doubles]]:
    by_shard, count = [], 0
    for found in lists.map(presence.occurrences):
        by_shard.append(found)
        count += len(found[1])
        lists.shards.reserve(_OCCURRENCE_BYTES * count, "counting word hit rates")
    return by_shard


def _in_references(
    names: Texts, marks: Flags, owners: Ints, terms: Codes
) -> tuple[Doubles, Ints, Ints]:
    """Whether each occurrence's list has the term in a reference; each list's sentence; and how
    many sentences have each term in a reference.

    Lists with the same references are of one sentence, whose number is -1 if they are not known.
    """
    table, meant = Names(), np.full(len(names), -1)
    table.add(names)
    meant[marks] = table.find(marked_terms(names))
    marked = meant[terms] >= 0
    keys = owners * len(names)
    in_references = np.append(np.sort((keys + meant[terms])[marked]), np.iinfo(np.int64).max)
    hits = in_references[np.searchsorted(in_references, keys + terms)] == keys + terms
    # Sums of hashes tell sets of marks apart.
    prints = np.bincount(owners, (marks * (1 + hashes(names) % 2**32))[terms])
    _, firsts, sentences = np.unique(prints, return_index=True, return_inverse=True)
    is_first = firsts[sentences] == np.arange(len(sentences))
    references = np.bincount(meant[terms[marked & is_first[owners]]], minlength=len(names))
    return hits.astype(np.float64), np.where(prints > 0, sentences, -1), references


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
    columns = presence.own_scores(shard, offsets, terms, values)
    sparse = None
    if others is not None and shard.sparse:
        indptr, indices, numbers, _ = shard.sparse
        kept = others[indices]
        renumbered = (np.cumsum(others) - 1).astype(np.int32)[indices[kept]]
        sparse = Sparse(offsets_of(kept)[indptr], renumbered, numbers[kept], int(others.sum()))
    return replace(
        shard,
        dense=np.vstack([shard.dense, columns]),
        sparse=sparse,
        low=np.append(shard.low, columns.min(axis=1)),
        high=np.append(shard.high, columns.max(axis=1)),
        scale=np.append(shard.scale, np.ones(len(columns))),
    )
