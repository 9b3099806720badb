"""Simple rules, which choose a hypothesis without any tuning. A model has to beat the strongest."""

from __future__ import annotations

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles, Flags
from ..formats.schema import SYSTEM, TOTAL, UNLABELLED, columns_of
from ..lists.container import Lists, summed
from ..lists.sorting import is_sorted_by, is_sorted_by_metric
from .base import Rule, starting_point
from .evidence import bar, corpus_gains, gain_slopes, lead, z_scores
from .options import TunerOptions

FIRST = "the first hypothesis"
STARTING_WEIGHTS = "the starting weights"

_PLAUSIBLE = 1.5  # standard errors: the most that a customary rule must lead by


def rule_name(column: str, sign: int = 1) -> str:
    if column.startswith(SYSTEM) and sign > 0:
        return f"the system {column.removeprefix(SYSTEM)}"
    what = {TOTAL: "total", UNLABELLED: "score"}.get(column, column)
    return f"the {'highest' if sign > 0 else 'lowest'} {what}"


def column_rule(lists: Lists, column: int, sign: int = 1) -> Rule:
    """Chooses the hypothesis with the highest value in a dense column, or the lowest."""
    name, weights = columns_of(lists.groups)[column], np.zeros(lists.size)
    weights[column] = sign
    return Rule(rule_name(name, sign), weights, name, sign)


def strongest_rule(lists: Lists, options: TunerOptions = TunerOptions()) -> Rule:
    """The best of the starting weights, the first hypothesis, the total and each single feature.

    Of many rules one always wins by luck, so each must lead the one before by more than luck gives.
    """
    given, free = starting_point(lists, options)
    rule, *challengers = _customary_rules(lists, given, free)
    if (given * ~free).any():  # no other rule has these frozen weights
        return rule
    stats = lists.best_stats(lists.from_raw(rule.weights))
    for challenger, needed in zip(challengers, _needed_leads(lists, challengers), strict=True):
        challenger_stats = lists.best_stats(lists.from_raw(challenger.weights))
        if lead(lists, challenger_stats, stats) > needed:
            rule, stats = challenger, challenger_stats
    tried = free[: lists.width] & np.array(list(map(is_given, columns_of(lists.groups))), np.bool_)
    return _clearly_better_feature(lists, rule, summed(stats), np.repeat(tried, 2)) or rule


def gain_over(lists: Lists, weights: Doubles, rule: Rule) -> float:
    """By how much weights on the features' own scale beat the rule on these lists."""
    values = [lists.value(lists.from_raw(each)) for each in (weights, rule.weights)]
    return lists.metric.sign * (values[0] - values[1])


def is_given(column: str) -> bool:
    """Whether a column comes with the input, and is not computed from it."""
    return not column.startswith("@") or column.startswith((TOTAL, UNLABELLED))


def _customary_rules(lists: Lists, given: Doubles, free: Flags) -> list[Rule]:
    """The rules that someone would use without tuning, the one in use first."""
    names = columns_of(lists.groups)
    movable = [(column, name) for column, name in enumerate(names) if free[column]]
    rules = [Rule(STARTING_WEIGHTS, given)] if given.any() else []
    rules += [
        column_rule(lists, column)._replace(is_picked=True)
        for column, name in movable
        if name.startswith(SYSTEM)
    ]
    scores = [column for column, name in movable if is_given(name)]
    total = lists.column(TOTAL)
    if total is not None and not free[total]:
        total = None
    # The order says nothing more than a total that it follows, and may be the labels' own.
    follows_total = total is not None and is_sorted_by(lists, total, lists.expectations.total_sign)
    if not follows_total and not (scores and is_sorted_by_metric(lists)):
        rules.append(Rule(FIRST, np.zeros(lists.size)))
    if total is not None:
        rules.append(column_rule(lists, total, lists.expectations.total_sign))
    return rules or [column_rule(lists, scores[0])._replace(is_picked=True)]


def _needed_leads(lists: Lists, challengers: list[Rule]) -> list[float]:
    """No system is favoured in advance. The other customary rules are few, and all plausible."""
    return [0.0 if rule.is_picked else min(bar(1, len(lists)), _PLAUSIBLE) for rule in challengers]


def _clearly_better_feature(lists: Lists, rule: Rule, sums: Doubles, tried: Flags) -> Rule | None:
    """`tried` has two items for each column: its highest value, and its lowest."""
    if not tried.any():
        return None
    weights, slopes = lists.from_raw(rule.weights), gain_slopes(lists, sums)
    changes = lists.sum(passes.single_feature_changes, weights, slopes)
    gains = corpus_gains(lists, sums, sums[:, None] + changes[:, :-1].T)
    leads = z_scores(gains, changes[:, :-1] @ slopes / len(lists), changes[:, -1], len(lists))
    clear = tried & (leads > bar(int(tried.sum()), len(lists)))
    if not clear.any():
        return None
    column, lowest = divmod(int(np.argmax(gains * clear)), 2)
    return column_rule(lists, column, -1 if lowest else 1)._replace(is_picked=True)
