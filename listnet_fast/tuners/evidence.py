"""How sure it is that one way of choosing hypotheses beats another."""

from __future__ import annotations

import math

import numpy as np

from .._support.arrays import Doubles, Floats
from ..lists.container import Lists, summed
from ..objectives.expected import linearise

_ENOUGH = 100  # lists


def gain_slopes(lists: Lists, sums: Doubles) -> Doubles:
    """s, such that s . (a change in one list's statistics) is that list's share of the gain.

    `sums` are the corpus' statistics before the change. The unit is the sentence-level metric's
    spread within lists, and the corpus' gain is about the mean of the shares.
    """
    return linearise(lists.metric, sums / len(lists))[1] / (lists.gain_spread or 1)


def corpus_gains(lists: Lists, sums: Doubles, changed: Doubles) -> Doubles:
    """The gain from `sums` to each column of `changed`, in the same unit."""
    metric = lists.metric
    return metric.sign * (metric.corpora(changed) - metric.corpus(sums)) / (lists.gain_spread or 1)


def z_scores(gains: Doubles, means: Doubles, squares: Doubles, count: int) -> Doubles:
    """Gains over their standard errors, given the mean and the summed squares of their shares.

    A corpus metric is not quite the mean of its shares, so the lower of the two is taken.
    """
    variances = np.maximum(squares / count - np.square(means), 1e-12) / max(count - 1, 1)
    scores: Doubles = np.minimum(gains, means) / np.sqrt(variances)
    return scores


def bar(tries: int, count: int) -> float:
    """The z-score that the best of so many tries on `count` lists must reach to be believed.

    sqrt(2 ln tries) is about what the luckiest of them gets. Fewer lists need more than that and
    more lists less, since the harm that a lucky try can do shrinks with the standard error.
    """
    return math.sqrt(2 * math.log(max(tries, 2)) * _ENOUGH / count)


def lead(lists: Lists, stats: Floats, other: Floats) -> float:
    """The z-score of some choices' gain over others, from the (statistics, lists) of both."""
    sums = summed(other)
    shares = np.einsum("s,sl->l", gain_slopes(lists, sums), stats - other)
    gains = corpus_gains(lists, sums, summed(stats)[:, None])
    mean, squares = shares.mean(keepdims=True), np.square(shares).sum(keepdims=True)
    return float(z_scores(gains, mean, squares, len(lists))[0])
