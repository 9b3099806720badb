"""The folds on which a tuner tries its own choices."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles, Floats, Ints
from ..checks.overlap import sentence_groups
from ..lists.container import Lists
from ..lists.shard import Shard

_FEWEST = 9  # sentences, for three folds
_PLENTY = 10_000  # sentences. Half of so many teach as much as two thirds, so two folds will do


class Folds:
    """Lists to learn from and lists to measure on, for each fold; none if there are too few."""

    def __init__(self, lists: Lists) -> None:
        self.known, self.unseen = list[Lists](), list[Lists]()
        fold_of = _dealt(lists)
        if fold_of is not None:
            self.known = [lists.select(fold_of != k) for k in range(fold_of.max() + 1)]
            self.unseen = [lists.select(fold_of == k) for k in range(fold_of.max() + 1)]

    def __len__(self) -> int:
        return len(self.known)

    def held_out(self, weights: Sequence[Doubles]) -> Floats:
        """The (statistics, lists) of what each fold's weights choose from its unseen lists."""
        pairs = zip(self.unseen, weights, strict=True)
        return np.hstack([unseen.best_stats(learnt) for unseen, learnt in pairs])


def _dealt(lists: Lists) -> Ints | None:
    """Each list's fold. Sentences are sorted by how much their lists vary, and dealt out in turn.

    So each fold has its share of the lists that matter, and the file's order plays no part.
    """
    groups = sentence_groups(lists.fingerprints[lists.ids])
    leaders = np.flatnonzero(groups == np.arange(len(groups)))
    if len(leaders) < _FEWEST:
        return None
    variances = lists.shards.implementation(passes.variances)
    by_list = np.hstack(list(lists.map(_variation, variances)))
    by_sentence = np.array([np.bincount(groups, key)[leaders] for key in by_list], np.float32)
    fold_of = np.empty(len(groups), np.int64)
    fold_of[leaders[np.lexsort(by_sentence)]] = np.arange(len(leaders)) % (
        3 if len(leaders) < _PLENTY else 2
    )
    return fold_of[groups]


def _variation(shard: Shard, variances: Callable[[Shard], Doubles]) -> Doubles:
    """Two rows: the summed variance of each list's scaled features, and that of its metric."""
    found = variances(shard)
    return np.stack([(found[:-1] * np.square(shard.scale)[:, None]).sum(axis=0), found[-1]])
