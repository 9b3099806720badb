"""What `train` tells the user."""

from __future__ import annotations

import numpy as np

from ..checks.unused import describe, listed
from ..errors import counted, quoted
from ..features import AUTO
from ..formats.schema import SYSTEM, columns_of, places
from ..lists.container import Lists
from ..lists.sorting import is_sorted_by_metric
from ..tuners.base import Fit
from ..tuners.rules import FIRST, column_rule
from .scores import Score, score_line

_MOST_WEIGHTS = 40


def input_lines(lists: Lists) -> list[str]:
    counts = lists.counts
    sparse = f" dense and {len(lists.sparse_names):,} sparse" if len(lists.sparse_names) else ""
    read = f"{counted(len(lists), 'list')}, {counts.lines:,} hypotheses"
    lines = [f"{read}, {lists.width}{sparse} features"]
    lines += [f"  {line}" for line in describe(counts)]
    names = columns_of(lists.groups)
    if constant := [name for name, spread in zip(names, lists.spread, strict=True) if not spread]:
        lines.append(
            f"  constant within lists, and left at the starting weight: {listed(constant)}"
        )
    if is_sorted_by_metric(lists):
        lines.append(f"  sorted by {lists.metric.label}, so nothing is learnt from their order")
    if lists.total_left_out:
        lines.append(f"  the decoder's total is no feature: {lists.total_left_out}")
    elif lists.expectations.total_sign < 0:
        lines.append("  the decoder's total is a cost: lower is better")
    return lines


def weight_lines(lists: Lists, fit: Fit) -> list[str]:
    rows = [(name, fit.weights[place]) for name, place in places(lists.groups).items()]
    sparse = fit.weights[lists.width :]
    strongest = np.argpartition(-np.abs(sparse), min(10, len(sparse) - 1))[:10]
    rows += [
        (lists.sparse_names[i], sparse[i : i + 1])
        for i in sorted(strongest, key=lambda i: (-abs(sparse[i]), i))
        if sparse[i]
    ]
    shown = [(quoted(name)[1:-1], values[:_MOST_WEIGHTS]) for name, values in rows[:_MOST_WEIGHTS]]
    width = max((len(name) for name, _ in shown), default=0)
    lines = [
        f"  {name:<{width}}  {' '.join(f'{value + 0.0: .4g}' for value in values)}"
        for name, values in shown
    ]
    if hidden := lists.width + np.count_nonzero(sparse) - sum(len(values) for _, values in shown):
        lines.append(f"  and {hidden:,} more")
    return lines


def system_lines(lists: Lists) -> list[str]:
    """Each system's score, where the lists combine several."""
    scores = {
        quoted(name.removeprefix(SYSTEM))[1:-1]: lists.best_stats(column_rule(lists, i).weights)
        for i, name in enumerate(columns_of(lists.groups))
        if name.startswith(SYSTEM)
    }
    metric, width = lists.metric, max(map(len, scores), default=0) + 1
    return [score_line(x.ljust(width), metric, Score.of(metric, y)) for x, y in scores.items()]


def score_lines(lists: Lists, fit: Fit) -> list[str]:
    metric = lists.metric
    lines = [score_line("first-best", metric, Score.of(metric, lists.first_stats()))]
    if fit.rule is not None and fit.rule.name != FIRST:
        score = Score.of(metric, lists.best_stats(lists.from_raw(fit.rule.weights)))
        lines.append(f"{score_line('best rule', metric, score)}   ({fit.rule.name})")
    trained = fit.training_sums(lists)
    details = "".join(f"   {count:,} {what}" for what, count in metric.details(trained).items())
    lines.append(score_line("trained", metric, Score.of(metric, trained[:, None])) + details)
    return [*lines, score_line("oracle", metric, Score.of(metric, lists.best_stats()))]


def advice_lines(lists: Lists, fit: Fit) -> list[str]:
    lines = []
    if fit.weights[lists.width :][lists.sparse_names.start_with("@")].any():
        lines.append("The model holds words of the tuning set, and suits only the same system.")
    if lists.counts.few_scores and not lists.is_for_decoder and not lists.preprocessing.has(AUTO):
        lines.append("These lists have one score or none, so try --add auto.")
    return lines


def training_summary(lists: Lists, fit: Fit) -> str:
    metric, systems = lists.metric, system_lines(lists)
    return "\n".join(
        [
            *input_lines(lists),
            *([f"{metric.label} of each system:", *systems] if systems else []),
            "Steps:",
            *(f"  {step}" for step in fit.steps),
            f"{metric.label} on the training set, not held out ({metric.signature}):",
            *score_lines(lists, fit),
            "Weights:",
            *weight_lines(lists, fit),
            *advice_lines(lists, fit),
        ]
    )
