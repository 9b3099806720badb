"""The default: from the strongest simple rule, as far as held-out evidence carries.

docs/recipe.md explains it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._support.arrays import Doubles, Floats
from .._support.progress import Progress
from ..lists.container import Lists
from .base import Fit, Rule
from .evidence import bar, lead
from .folds import Folds
from .learner import Learner
from .options import PenalisedOptions
from .rules import gain_over, strongest_rule
from .validation import Trial

_SHARES = (1.0, 0.5, 0.25)  # of the way from the rule to the learnt weights, the boldest first


def tune(lists: Lists, options: PenalisedOptions, progress: Progress) -> Fit:
    learner, folds = Learner(lists, options), Folds(lists)
    if not folds:
        return _without_folds(learner, progress)
    return conclude(learner, folds, learner.trial(folds, progress))


def conclude(learner: Learner, folds: Folds, trial: Trial) -> Fit:
    """The mean of the folds' weights, or the boldest step toward it that beats the rule."""
    lists = learner.lists
    steps = [*learner.steps(trial.l2), f"the mean of {len(folds)} folds' weights"]
    strongest, learnt = strongest_rule(lists, learner.options), np.mean(trial.weights, axis=0)
    rule = _usable(strongest, learner)
    if rule is None:
        return Fit(lists.to_raw(learnt), steps, rule=strongest)
    origin = lists.from_raw(rule.weights) if rule.weights.any() else learner.known
    rule_stats = _held_out_rule(learner, folds, rule)
    for share, (*by_fold, scaled) in _blends(learner, origin, [*trial.weights, learnt]):
        z = lead(lists, trial.stats if share == 1 else folds.held_out(by_fold), rule_stats)
        weights = lists.to_raw(scaled)
        if z > bar(len(_SHARES), len(lists)) and gain_over(lists, weights, rule) > 0:
            way = "all" if share == 1 else f"{share:.0%}"
            step = f"{way} of the way from {rule.name}: a held-out lead of {z:.1f} standard errors"
            return Fit(weights, [*steps, step], rule=strongest)
    step = f"nothing clearly beats {rule.name} on held-out lists, so the model is that rule"
    return Fit(rule.weights, [*steps, step], rule=strongest)


def _blends(
    learner: Learner, origin: Doubles, learnt: Sequence[Doubles]
) -> Iterator[tuple[float, Sequence[Doubles]]]:
    """Each share, with (1 - share) origin + share weights for each of the learnt weights."""
    yield _SHARES[0], learnt
    if origin.any():
        pairs = list(zip(learner.scaled_like(origin, learnt), learnt, strict=True))
        for share in _SHARES[1:]:
            yield share, [(1 - share) * start + share * end for start, end in pairs]


def _usable(rule: Rule, learner: Learner) -> Rule | None:
    """Weights of 0 choose the first hypothesis, but would serve no decoder."""
    if rule.weights.any() or not learner.lists.is_for_decoder:
        return rule
    if not learner.known.any():
        return None
    return Rule("the weights that explain the lists' order", learner.lists.to_raw(learner.known))


def _held_out_rule(learner: Learner, folds: Folds, rule: Rule) -> Floats:
    """A rule that was picked from the features is picked again for each fold, or it would cheat."""
    rules: Sequence[Rule] = [rule] * len(folds)
    if rule.is_picked:
        rules = folds.each(lambda known: strongest_rule(known, learner.options), folds.known)
    return folds.held_out([learner.lists.from_raw(each.weights) for each in rules])


def _without_folds(learner: Learner, progress: Progress) -> Fit:
    """With too few lists to hold any out, only weights that make no mistake are believed."""
    lists, l2 = learner.lists, learner.strengths[0]
    strongest = strongest_rule(lists, learner.options)
    rule, (learnt,) = _usable(strongest, learner), learner.path(lists, [l2], progress)
    fit = Fit(lists.to_raw(learnt), learner.steps(l2), rule=strongest)
    if rule is None:
        return fit
    chosen, best, by_rule = (
        lists.metric.sentence(lists.best_stats(weights))
        for weights in (learnt, None, lists.from_raw(rule.weights))
    )
    if np.array_equal(chosen, best) and not np.array_equal(by_rule, best):
        step = "too few lists to hold any out, but the weights choose the best in every one"
        return fit._replace(steps=[*fit.steps, step])
    step = f"too few lists to show that anything beats {rule.name}, so the model is that rule"
    return Fit(rule.weights, [*fit.steps, step], rule=strongest)
