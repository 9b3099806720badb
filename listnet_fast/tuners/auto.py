"""`--add auto` and `--add hit-rates`: features that are counted, and chosen, before tuning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles, Flags
from .._support.progress import Progress
from ..errors import InputError
from ..formats.schema import HIT_RATES, columns_of, places
from ..lists.container import Lists, summed
from ..objectives.listnet import moments
from . import recipe
from .base import Fit, Tuner, starting_point
from .direction import regression
from .evidence import lead
from .folds import Folds
from .learner import Learner
from .options import ListNetOptions, TunerOptions
from .validation import Trial

_CANDIDATES = {
    "consensus and votes": ("@agreement", "@consensus", "@consensus-chrf", "@votes"),
    "word hit rates": (HIT_RATES,),
}


def tune_with_hit_rates(
    tuner: Tuner, lists: Lists, options: TunerOptions, choosing: bool, progress: Progress
) -> Fit:
    """Tunes on lists with the columns of `HitRates`; when `choosing`, on what evidence keeps."""
    if not options.linear:  # its inputs must be columns that `rescore` has too
        raise InputError("--add auto and hit-rates need a linear model; try --add consensus,words")
    steps, dropped = ["word hit rates counted"], np.zeros(lists.width, np.bool_)
    if choosing and (folds := Folds(lists)):
        judge = options if isinstance(options, ListNetOptions) and options.is_default else None
        learner = Learner(lists, judge or ListNetOptions())
        trial, dropped, steps = _choose(learner, folds, learner.trial(folds, progress))
        if judge:
            fit = recipe.conclude(learner, folds, trial)
            return fit._replace(steps=[*steps, *fit.steps])
    elif choosing:
        steps = ["no features added: too few lists to cross-validate"]
        dropped = _columns(lists, [name for names in _CANDIDATES.values() for name in names])
    while True:
        frozen = [name for name, x in zip(columns_of(lists.groups), dropped, strict=True) if x]
        fit = tuner(lists, replace(options, freeze=(*options.freeze, *frozen)), progress)
        negative = _negative_rates(lists, fit.weights) & ~dropped
        if not negative.any():
            return fit._replace(steps=[*steps, *fit.steps])
        dropped |= negative


def _columns(lists: Lists, names: Sequence[str]) -> Flags:
    """The dense columns of those of these features that the lists have."""
    found = np.zeros(lists.width, np.bool_)
    for name, place in places(lists.groups).items():
        found[place] = name in names
    return found


def _negative_rates(lists: Lists, weights: Doubles) -> Flags:
    """The columns of `HitRates` whose weight would punish the words that were right.

    That arises on few lists, where leaving a list out of the counts pushes its own words' values
    the other way. Such a weight is held at 0.
    """
    return _columns(lists, [HIT_RATES]) & (weights[: lists.width] < 0)


def _choose(learner: Learner, folds: Folds, full: Trial) -> tuple[Trial, Flags, list[str]]:
    """Takes each candidate away in turn, and keeps as much of it as held-out lists miss it.

    With z its lead in standard errors, the share that stays is (1 + z) / 2, between 0 and 1.
    Besides the steps, it returns the columns of which at most half stays.
    """
    lists, metric, pruner = learner.lists, learner.lists.metric, _Pruner(learner, folds, full)
    gone, doubted = np.zeros((2, lists.width), np.bool_)
    trial, steps = full, []
    if _negative_rates(lists, np.mean(full.weights, axis=0)).any():
        trial = pruner.without(full, gone)
    for name, features in _CANDIDATES.items():
        columns = _columns(lists, features)
        without = pruner.without(trial, gone | columns)
        gain = metric.corpus(summed(trial.stats)) - metric.corpus(summed(without.stats))
        z = lead(lists, trial.stats, without.stats)
        share = float(np.clip((1 + z) / 2, 0, 1)) if z else 0  # which is so if nothing changes
        verdict = {0.0: "dropped", 1.0: "kept"}.get(share, f"{share:.0%} kept")
        steps.append(f"{name} {verdict}: {metric.sign * gain + 0.0:+.2g} in cross-validation")
        if share == 0:
            trial = without
        elif share < 1:
            weights = share * np.array(trial.weights) + (1 - share) * np.array(without.weights)
            trial = Trial(trial.l2, list(weights), folds.held_out(list(weights)))
        gone |= columns & (share == 0)
        doubted |= columns & (share <= 0.5)
    return trial, doubted, steps


class _Pruner:
    """Takes dense features out of a trial's weights, which is far quicker than learning again.

    The other features take over the part of the scores that they can predict. For least squares
    that is exactly what learning without those features gives.
    """

    def __init__(self, learner: Learner, folds: Folds, trial: Trial) -> None:
        self._lists, self._folds = learner.lists, folds
        self._free = starting_point(learner.lists, learner.options)[1][: learner.lists.width]
        self._covariances = folds.each(
            lambda k: moments(folds.known[k], trial.weights[k], covariance=True).covariance,
            range(len(folds)),
        )

    def without(self, trial: Trial, columns: Flags) -> Trial:
        """No weight of a hit rate is negative in the result."""
        while True:
            pairs = zip(trial.weights, self._covariances, strict=True)
            weights = [self._pruned(each, covariance, columns) for each, covariance in pairs]
            negative = _negative_rates(self._lists, np.mean(weights, axis=0))
            if not negative.any():
                return Trial(trial.l2, weights, self._folds.held_out(weights))
            columns = columns | negative

    def _pruned(self, weights: Doubles, covariance: Doubles, columns: Flags) -> Doubles:
        dense, sparse = np.split(weights, [len(columns)])
        removed = dense * (columns & self._free)
        made_up = regression(self._lists, covariance, covariance @ removed, self._free & ~columns)
        return np.append(dense - removed + made_up, sparse)
