"""Simple rules, which choose a hypothesis without any tuning. A model has to beat the strongest."""

from __future__ import annotations

import numpy as np

from .._kernels import passes
from .._support.arrays import Doubles, Flags
from ..formats.schema import TOTAL, UNLABELLED
from ..lists.container import Lists, summed
from .base import Rule, starting_point
from .evidence import bar, corpus_gains, gain_slopes, z_scores
from .options import TunerOptions

SYSTEM = "system:"  # stands before a system's name in the feature that marks its hypotheses
FIRST = "the first hypothesis"


def column_names(lists: Lists) -> list[str]:
    return [name for group in lists.groups for name in group.columns]


def rule_name(column: str, sign: int = 1) -> str:
    if column.startswith(SYSTEM) and sign > 0:
        return f"the system {column.removeprefix(SYSTEM)}"
    what = {TOTAL: "total", UNLABELLED: "score"}.get(column, column)
    return f"the {'highest' if sign > 0 else 'lowest'} {what}"


def column_rule(lists: Lists, column: int, sign: int = 1) -> Rule:
    """Chooses the hypothesis with the highest value in a dense column, or the lowest."""
    name, weights = column_names(lists)[column], np.zeros(lists.size)
    weights[column] = sign
    return Rule(rule_name(name, sign), weights, name, sign)


def strongest_rule(lists: Lists, options: TunerOptions = TunerOptions()) -> Rule:
    """The best of the customary rules, or a single feature that clearly beats it.

    Of many features one always wins by luck, so a feature must lead by more than luck gives.
    """
    given, free = starting_point(lists, options)
    rules = _customary_rules(lists, given, free)
    if (given * ~free).any():  # no other rule has these frozen weights
        return rules[0]
    sums = np.array([summed(lists.best_stats(lists.from_raw(rule.weights))) for rule in rules])
    best = int(np.argmax(lists.metric.sign * lists.metric.corpora(sums.T)))
    return _clearly_better_feature(lists, rules[best], sums[best], free) or rules[best]


def _customary_rules(lists: Lists, given: Doubles, free: Flags) -> list[Rule]:
    """The rules that someone would use without tuning. The earlier one wins a tie."""
    rules = [Rule("the starting weights", given)] if given.any() else []
    for column, name in enumerate(column_names(lists)):
        if free[column] and name == TOTAL:
            rules.append(column_rule(lists, column, lists.expectations.total_sign))
        elif free[column] and name.startswith(SYSTEM):
            rules.append(column_rule(lists, column))
    return [*rules, Rule(FIRST, np.zeros(lists.size))]


def _clearly_better_feature(lists: Lists, rule: Rule, sums: Doubles, free: Flags) -> Rule | None:
    tried = np.repeat(free[: lists.width], 2)
    if not tried.any():
        return None
    weights, slopes = lists.from_raw(rule.weights), gain_slopes(lists, sums)
    changes = lists.sum(passes.single_feature_changes, weights, slopes)
    gains = corpus_gains(lists, sums, sums[:, None] + changes[:, :-1].T)
    clear = tried & (
        z_scores(gains, changes[:, -1], len(lists)) > bar(int(tried.sum()), len(lists))
    )
    if not clear.any():
        return None
    column, lowest = divmod(int(np.argmax(gains * clear)), 2)
    return column_rule(lists, column, -1 if lowest else 1)
