"""Choices that are made by cross-validation within the tuning set."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles
from .._support.progress import Progress, quiet
from ..checks.overlap import fold_numbers, sentence_groups
from ..errors import InputError
from ..lists.container import Lists, summed
from .base import Fit, Tuner
from .options import PenalisedOptions

FOLDS = 3
_RUNS = 4  # stretches of neighbouring lists per fold, so that a document seldom straddles folds
_STRENGTHS = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)  # of L2, for a loss that is a mean over lists or pairs
_PATIENCE = 2  # candidates in a row that are no better than the best

# Given some lists, yields the weights that each candidate learns from them.
Path = Callable[[Lists], Iterator[Doubles]]


def folds(lists: Lists) -> list[tuple[Lists, Lists]]:
    """Pairs of lists to learn from and lists to measure on; none if there are too few."""
    fold_of = fold_numbers(sentence_groups(lists.fingerprints[lists.ids]), FOLDS * _RUNS) % FOLDS
    if len(lists) < FOLDS * _RUNS or not np.bincount(fold_of, minlength=FOLDS).all():
        return []
    return [(lists.select(fold_of != k), lists.select(fold_of == k)) for k in range(FOLDS)]


def held_out(parts: Sequence[tuple[Lists, Lists]], weights: Sequence[Doubles]) -> float:
    """The corpus metric of all folds' choices under their own weights, higher being better."""
    stats = [unseen.best_stats(own) for (_, unseen), own in zip(parts, weights, strict=True)]
    metric = parts[0][1].metric
    return metric.sign * metric.corpus(summed(np.hstack(stats)))


def choose_l2(lists: Lists, path: Path, strengths: Sequence[float], progress: Progress) -> float:
    """The one of the falling `strengths` with the best held-out metric; the strongest on a tie."""
    parts, values = folds(lists), list[float]()
    for weights in zip(*(path(known) for known, _ in parts), strict=True):
        values.append(held_out(parts, weights))
        progress("choosing L2", 1, len(strengths))
        if len(values) > np.argmax(values) + _PATIENCE and values[-1] < max(values):
            break
    return strengths[int(np.argmax(values or [0]))]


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
