"""A corpus score, and how every report writes scores and gains."""

from __future__ import annotations

from typing import NamedTuple

from .._support.arrays import Doubles, Floats
from ..lists.container import summed
from ..metrics.base import Metric


class Score(NamedTuple):
    value: float
    length_ratio: float | None  # hypotheses to references, if the metric counts lengths

    @classmethod
    def of(cls, metric: Metric, stats: Floats | Doubles) -> Score:
        sums = summed(stats)
        return cls(metric.corpus(sums), metric.length_ratio(sums))


def digits(metric: Metric) -> str:
    """The format of a value. Targets come on any scale."""
    return "#.5g" if metric.from_targets else ".2f"


def score_line(name: str, metric: Metric, score: Score) -> str:
    ratio = "" if score.length_ratio is None else f"   length ratio {score.length_ratio:.3f}"
    return f"  {name:<11}{format(score.value, digits(metric)):>6}{ratio}"


def signed(metric: Metric, gain: float) -> str:
    """A gain as reports write it. Targets come on any scale."""
    return format(gain + 0.0, "+#.3g" if metric.from_targets else "+.2f").rstrip(".")
