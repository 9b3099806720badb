"""The folds on which a tuner tries its own choices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles, Floats, Ints
from .._support.parallel import Item, Result, each
from ..checks.overlap import sentence_groups
from ..lists.container import Lists
from ..lists.shard import Shard

_FEWEST = 9  # sentences, for three folds
# From so many lists on, halves teach nearly as much as two thirds do, in half the time.
_PLENTY = 500
_WORTH_HALVING = 3_000_000  # feature values; fewer take no time that anyone would notice
# Sentences for each weight. What more would teach is below the tolerance at which learning stops.
_AMPLE = 5_000
_FEW_WEIGHTS = 10_000  # with more, solving for several folds at once would take too much memory


class Folds:
    """Lists to learn from and lists to measure on, for each fold; none if there are too few."""

    def __init__(self, lists: Lists) -> None:
        self.known, self.unseen = list[Lists](), list[Lists]()
        places = _places(lists)
        if places is None:
            return
        is_large = len(lists) >= _PLENTY and sum(lists.map(_values)) >= _WORTH_HALVING
        count = 2 if is_large else 3
        rounds, fold_of = np.divmod(places, count)
        taught = rounds % max((count - 1) * rounds.max() // (_AMPLE * lists.size), 1) == 0
        self._abreast, shared = lists.shards.abreast(count if lists.size <= _FEW_WEIGHTS else 1)
        learning = replace(lists, shards=shared)
        self.known = [learning.select(taught & (fold_of != k)) for k in range(count)]
        self.unseen = [lists.select(fold_of == k) for k in range(count)]

    def __len__(self) -> int:
        return len(self.known)

    def each(self, function: Callable[[Item], Result], by_fold: Sequence[Item]) -> list[Result]:
        """Maps work on the `known` lists over the folds, side by side where that is quicker."""
        return each(function, by_fold, self._abreast)

    def held_out(self, weights: Sequence[Doubles]) -> Floats:
        """The (statistics, lists) of what each fold's weights choose from its unseen lists."""
        pairs = zip(self.unseen, weights, strict=True)
        return np.hstack([unseen.best_stats(learnt) for unseen, learnt in pairs])


def _places(lists: Lists) -> Ints | None:
    """The place of each list's sentence, when sentences are sorted by how much their lists vary.

    They are dealt out in this order. So each fold has its share of the lists that matter, and the
    file's order plays no part.
    """
    groups = sentence_groups(lists.fingerprints[lists.ids])
    leaders = np.flatnonzero(groups == np.arange(len(groups)))
    if len(leaders) < _FEWEST:
        return None
    variances = lists.shards.implementation(passes.variances)
    by_list = np.hstack(list(lists.map(_variation, variances)))
    by_sentence = np.array([np.bincount(groups, key)[leaders] for key in by_list], np.float32)
    places = np.empty(len(groups), np.int64)
    places[leaders[np.lexsort(by_sentence)]] = np.arange(len(leaders))
    return places[groups]


def _values(shard: Shard) -> int:
    """How many feature values its lists have."""
    dense = len(shard.dense) * int((shard.stop - shard.start).sum())
    if shard.sparse is None:
        return dense
    return dense + int((shard.sparse.indptr[shard.stop] - shard.sparse.indptr[shard.start]).sum())


def _variation(shard: Shard, variances: Callable[[Shard], Doubles]) -> Doubles:
    """Two rows: the summed variance of each list's scaled features, and that of its metric."""
    found = variances(shard)
    return np.stack([(found[:-1] * np.square(shard.scale)[:, None]).sum(axis=0), found[-1]])
