"""The strength of L2, chosen by cross-validation within the tuning set."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._support.arrays import Doubles, Floats
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..lists.container import Lists, summed
from .base import Fit, Tuner
from .folds import Folds
from .options import PenalisedOptions

_STRENGTHS = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)  # of L2, for a loss that is a mean over lists or pairs
_PATIENCE = 2  # candidates in a row that are no better than the best

# Given some lists, yields the weights that each strength learns from them.
Path = Callable[[Lists], Iterator[Doubles]]


class Trial(NamedTuple):
    """One way to learn, tried on every fold."""

    l2: float
    weights: Sequence[Doubles]  # by fold
    stats: Floats  # of its held-out choices


def best_trial(folds: Folds, path: Path, strengths: Sequence[float], progress: Progress) -> Trial:
    """That of the falling `strengths` with the best held-out metric; the strongest on a tie."""
    metric, values = folds.known[0].metric, list[float]()
    paths = list(map(path, folds.known))
    for l2 in strengths:
        weights = folds.each(next, paths)
        stats = folds.held_out(weights)
        values.append(metric.sign * metric.corpus(summed(stats)))
        if np.argmax(values) == len(values) - 1:
            best = Trial(l2, weights, stats)
        progress("cross-validating", 1, len(strengths))
        if len(values) > np.argmax(values) + _PATIENCE and values[-1] < max(values):
            break
    return best


def choose_l2(lists: Lists, path: Path, strengths: Sequence[float], progress: Progress) -> float:
    folds = Folds(lists)
    return best_trial(folds, path, strengths, progress).l2 if folds else strengths[0]


def with_chosen_l2(
    tuner: Tuner,
    lists: Lists,
    options: PenalisedOptions,
    progress: Progress,
) -> Fit:
    """Runs a tuner at the strength of L2 that serves it best."""

    def path(part: Lists) -> Iterator[Doubles]:
        for l2 in _STRENGTHS:
            try:
                yield part.from_raw(tuner(part, replace(options, l2=l2), quiet).weights)
            except InputError:  # a fold may have nothing to learn from, though the whole has
                yield np.zeros(part.size)

    l2 = choose_l2(lists, path, _STRENGTHS, progress)
    fit = tuner(lists, replace(options, l2=l2), progress)
    return fit._replace(steps=[f"L2 {l2:g} chosen by cross-validation", *fit.steps])
