"""What every tuner starts from and gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels.names import Names
from .._support.arrays import Doubles, Flags, Floats
from .._support.progress import Progress
from .._support.texts import Texts
from ..checks.unused import listed
from ..errors import InputError, note
from ..formats.schema import columns_of, feature_name, places
from ..lists.container import Lists, summed
from ..lists.shard import Shard
from ..scorers.linear import Scorer
from .options import TunerOptions


class Rule(NamedTuple):
    """A way to choose a hypothesis without any tuning."""

    name: str  # as a sentence would have it
    weights: Doubles  # on the features' own scale; all 0 for the first hypothesis
    column: str = ""  # the dense column that it chooses by, if it is such a rule
    sign: int = 1  # -1 if that column's lowest value wins
    is_picked: bool = False  # whether it is the best of several alike, by hindsight


class Fit(NamedTuple):
    weights: Doubles  # on the features' own scale: the dense columns, then the sparse features
    steps: Sequence[str]  # what was done, for the summary
    scorer: Scorer = Scorer()
    rule: Rule | None = None  # the strongest simple one on the tuning set, if it was looked for
    trained: Doubles | None = None  # its summed statistics, if its weights would flatter it

    def training_sums(self, lists: Lists) -> Doubles:
        """The summed statistics of its choices from the lists that it was tuned on."""
        return summed(self.best_stats(lists)) if self.trained is None else self.trained

    def best_stats(self, lists: Lists) -> Floats:
        """The (statistics, lists) of the hypotheses that this fit chooses."""
        weights = lists.from_raw(self.weights)
        if type(self.scorer) is Scorer:  # of which the NumPy reference has a twin
            return lists.best_stats(weights)
        return np.concatenate(list(lists.map(_chosen_stats, weights, self.scorer)), axis=1)


def _chosen_stats(shard: Shard, weights: Doubles, scorer: Scorer) -> Floats:
    return shard.stats.take(scorer.best_rows(shard, weights), axis=1)


# The function `tune` of each tuner's module. It takes its own class of options.
Tuner = Callable[[Lists, Any, Progress], Fit]


def starting_point(lists: Lists, options: TunerOptions) -> tuple[Doubles, Flags]:
    """The starting weights on the features' own scale, and which of them may move."""
    weights, free = np.zeros(lists.size), np.ones(lists.size, np.bool_)
    free[: lists.width] = lists.spread > 0
    init = options.init or {}
    if not init and not options.freeze:
        return weights, free
    where = weight_places(lists, [*init, *options.freeze])
    if init and where.keys().isdisjoint(init):
        raise InputError("--init names none of the lists' features")
    if unknown := [name for name in init if name not in where and "_" not in name]:
        note(f"--init has weights for {listed(unknown)}, which the lists lack")
    for name in init.keys() & where.keys():
        values, expected = np.ravel(init[name]), len(weights[where[name]])
        if len(values) != expected or not np.isfinite(values).all():
            raise InputError(
                f"--init has {values.tolist()} for {name}, expected {expected} finite numbers"
            )
        weights[where[name]] = values
    for name in options.freeze:
        if name not in where:
            raise InputError(f"--freeze {name}: the lists have no such feature")
        free[where[name]] = False
    return weights, free


def weight_places(lists: Lists, names: Sequence[str]) -> dict[str, slice]:
    """Where the weights lie of those names that the lists have.

    A name is that of a feature, or of one column of a wider one, such as TM0_2.
    """
    columns = columns_of(lists.groups)
    dense = {name: slice(i, i + 1) for i, name in enumerate(columns)} | places(lists.groups)
    sparse = Names()
    sparse.add(lists.sparse_names)
    found = {}
    for name, number in zip(names, sparse.find(Texts.of(names)).tolist(), strict=True):
        if number >= 0:
            found[name] = slice(lists.width + number, lists.width + number + 1)
        elif place := dense.get(name) or dense.get(feature_name(name)):
            found[name] = place
    return found
