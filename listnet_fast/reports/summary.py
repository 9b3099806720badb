"""What `train` tells the user."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats
from ..checks.unused import describe, listed
from ..errors import quoted
from ..formats.schema import places
from ..lists.container import Lists, summed
from ..metrics.base import Metric
from ..tuners.base import Fit

_MOST_WEIGHTS = 40


class Score(NamedTuple):
    value: float
    length_ratio: float | None  # hypotheses to references, if the metric counts lengths

    @classmethod
    def of(cls, metric: Metric, stats: Floats) -> Score:
        sums = summed(stats)
        return cls(metric.corpus(sums), metric.length_ratio(sums))


def digits(metric: Metric) -> str:
    """The format of a value. Targets come on any scale."""
    return "#.5g" if metric.from_targets else ".2f"


def score_line(name: str, metric: Metric, score: Score) -> str:
    ratio = "" if score.length_ratio is None else f"   length ratio {score.length_ratio:.3f}"
    return f"  {name:<11}{format(score.value, digits(metric)):>6}{ratio}"


def input_lines(lists: Lists) -> list[str]:
    counts = lists.counts
    sparse = f" dense and {len(lists.sparse_names):,} sparse" if len(lists.sparse_names) else ""
    lines = [f"{len(lists):,} lists, {counts.lines:,} hypotheses, {lists.width}{sparse} features"]
    lines += [f"  {line}" for line in describe(counts)]
    names = [name for group in lists.groups for name in group.columns]
    if constant := [name for name, spread in zip(names, lists.spread, strict=True) if not spread]:
        lines.append(
            f"  constant within lists, and left at the starting weight: {listed(constant)}"
        )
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
    ]
    shown = [(quoted(name)[1:-1], values[:_MOST_WEIGHTS]) for name, values in rows[:_MOST_WEIGHTS]]
    width = max(len(name) for name, _ in shown)
    lines = [
        f"  {name:<{width}}  {' '.join(f'{value + 0.0: .4g}' for value in values)}"
        for name, values in shown
    ]
    if hidden := lists.size - sum(len(values) for _, values in shown):
        lines.append(f"  and {hidden:,} more")
    return lines


def training_summary(lists: Lists, fit: Fit) -> str:
    metric = lists.metric
    return "\n".join(
        [
            *input_lines(lists),
            "Steps:",
            *(f"  {step}" for step in fit.steps),
            f"{metric.label} on the training set, not held out ({metric.signature}):",
            score_line("first-best", metric, Score.of(metric, lists.first_stats())),
            score_line("trained", metric, Score.of(metric, fit.best_stats(lists))),
            score_line("oracle", metric, Score.of(metric, lists.best_stats())),
            "Weights:",
            *weight_lines(lists, fit),
        ]
    )
