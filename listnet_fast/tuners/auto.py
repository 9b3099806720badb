"""`--add auto` and `--add hit-rates`: features that are counted, and chosen, before tuning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from .._support.arrays import Doubles
from .._support.progress import Progress
from ..errors import InputError
from ..formats.schema import places
from ..lists.container import Lists, summed
from . import recipe
from .base import Fit, Tuner
from .evidence import lead
from .folds import Folds
from .hit_rates import COLUMNS
from .learner import Learner
from .options import ListNetOptions, TunerOptions
from .validation import Trial

_CANDIDATES = {
    "consensus and votes": ("@consensus", "@consensus-chrf", "@votes"),
    "word hit rates": (COLUMNS.name,),
}

Result = TypeVar("Result")


def tune_with_hit_rates(
    tuner: Tuner, lists: Lists, options: TunerOptions, choosing: bool, progress: Progress
) -> Fit:
    """Tunes on lists with the columns of `HitRates`; when `choosing`, on what evidence keeps."""
    if not options.linear:  # its inputs must be columns that `rescore` has too
        raise InputError("--add auto and hit-rates need a linear model; try --add consensus,words")
    steps, folds = ["word hit rates counted"], Folds(lists) if choosing else None
    if choosing and not folds:
        steps = ["no features added: too few lists to cross-validate"]
        options = _freezing(options, [x for names in _candidates(lists).values() for x in names])
    elif folds:
        judge = options if isinstance(options, ListNetOptions) and options.is_default else None
        learner, trial, steps = _choose(lists, judge or ListNetOptions(), folds, progress)
        if judge:
            fit = recipe.conclude(learner, folds, trial)
            return fit._replace(steps=[*steps, *fit.steps])
        options = _freezing(options, learner.options.freeze)

    def run(frozen: Sequence[str]) -> tuple[Fit, Doubles]:
        fit = tuner(lists, _freezing(options, frozen), progress)
        return fit, fit.weights

    fit = _nonnegative(run, lists, options.freeze)
    return fit._replace(steps=[*steps, *fit.steps])


def _candidates(lists: Lists) -> dict[str, list[str]]:
    present = places(lists.groups)
    return {name: [x for x in names if x in present] for name, names in _CANDIDATES.items()}


Options = TypeVar("Options", bound=TunerOptions)


def _freezing(options: Options, names: Sequence[str]) -> Options:
    return replace(options, freeze=(*options.freeze, *names))


def _nonnegative(
    run: Callable[[Sequence[str]], tuple[Result, Doubles]], lists: Lists, frozen: Sequence[str]
) -> Result:
    """Runs again, with a hit rate's weight held at 0, if that weight comes out negative.

    That would punish the words that were right. It arises on few lists, where leaving a list out
    of the counts pushes its own words' values the other way.
    """
    while True:
        result, weights = run(frozen)
        rates = zip(COLUMNS.columns, weights[places(lists.groups)[COLUMNS.name]], strict=True)
        negative = [name for name, weight in rates if weight < 0 and name not in frozen]
        if not negative:
            return result
        frozen = (*frozen, *negative)


def _choose(
    lists: Lists, options: ListNetOptions, folds: Folds, progress: Progress
) -> tuple[Learner, Trial, list[str]]:
    """Takes each candidate away in turn, and keeps it if it is missed on held-out lists."""

    def run(frozen: Sequence[str]) -> tuple[tuple[Learner, Trial], Doubles]:
        learner = Learner(lists, _freezing(options, frozen))
        trial = learner.trial(folds, progress)
        return (learner, trial), np.mean(trial.weights, axis=0)

    dropped, steps, metric = list[str](), [], lists.metric
    learner, trial = _nonnegative(run, lists, dropped)
    for name, features in _candidates(lists).items():
        simpler, without = _nonnegative(run, lists, [*dropped, *features])
        gain = metric.corpus(summed(trial.stats)) - metric.corpus(summed(without.stats))
        kept = lead(lists, trial.stats, without.stats) > 0
        verdict = "kept" if kept else "dropped"
        steps.append(f"{name} {verdict}: {metric.sign * gain + 0.0:+.2g} in cross-validation")
        if not kept:
            learner, trial, dropped = simpler, without, [*dropped, *features]
    return learner, trial, steps
