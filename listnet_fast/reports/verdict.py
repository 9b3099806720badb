"""Whether rescoring helps on a set of lists, as numbers and in words."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._support.arrays import Floats
from ..metrics.base import Metric
from .significance import FEWEST_CHANGES, RESAMPLES, Difference, paired_bootstrap
from .summary import Score, digits, score_line


class Verdict(NamedTuple):
    """`str` gives the report that the commands print."""

    metric: Metric
    on: str  # what was measured, such as "80 lists"
    lists: int
    first: Score
    rescored: Score
    oracle: Score  # of each list's best hypothesis by the sentence-level metric
    difference: Difference  # of rescored against first
    chosen: Floats  # the (statistics, lists) of the choices, to test them against another model's
    overlap: int = 0  # the lists whose sentences the model was tuned on
    held_out: bool = True  # False if that is all of them

    @classmethod
    def of(cls, metric: Metric, on: str, first: Floats, chosen: Floats, best: Floats) -> Verdict:
        """From the (statistics, lists) of the first, the chosen and the best hypotheses."""
        lists = first.shape[1]
        return cls(
            metric,
            f"{lists:,} {on}",
            lists,
            Score.of(metric, first),
            Score.of(metric, chosen),
            Score.of(metric, best),
            paired_bootstrap(metric, first, chosen),
            chosen,
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric.signature,
            "on": self.on,
            "lists": self.lists,
            "first_best": self.first._asdict(),
            "rescored": self.rescored._asdict(),
            "oracle": self.oracle._asdict(),
            "overlap": self.overlap,
            "held_out": self.held_out,
            **self.difference.as_dict(),
        }

    def __str__(self) -> str:
        metric, found = self.metric, self.difference
        gain, low, high = (f"{value:+{digits(metric)}}" for value in found[:3])
        lower = ", lower being better" if metric.sign < 0 else ""
        return "\n".join(
            [
                f"{metric.label} on {self.on} ({metric.signature}){lower}:",
                score_line("first-best", metric, self.first),
                score_line("rescored", metric, self.rescored),
                score_line("oracle", metric, self.oracle),
                f"  {'gain':<11}{gain:>6}   95% interval {low} to {high}, "
                f"one-sided p = {found.p:.4f}",
                f"  {found.changed:,} of the lists change in score; "
                f"paired bootstrap, {RESAMPLES:,} resamples",
                self._conclusion(),
            ]
        )

    def _conclusion(self) -> str:
        found = self.difference
        if not self.held_out:
            return "Not held out: the model was tuned on all these sentences, so this flatters it."
        if found.outcome == "gain":
            return "Rescoring gives a significant gain."
        if found.outcome == "loss":
            return "No gain: rescoring is significantly worse than the first hypotheses."
        if not found.changed:
            return "No gain: in every list the choice scores the same as the first hypothesis."
        if found.gain <= 0:
            return "No gain: rescoring is no better than the first hypotheses."
        if found.changed < FEWEST_CHANGES:
            return "No significant gain: too few lists change to tell."
        return "No significant gain: the interval includes zero, so this may be chance."
