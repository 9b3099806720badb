"""Whether rescoring helps on a set of lists, as numbers and in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .._support.arrays import Floats
from ..lists.container import summed
from ..metrics.base import Metric
from .baselines import Baseline
from .scores import Score, score_line, signed
from .significance import FEWEST_CHANGES, RESAMPLES, Difference, paired_bootstrap

if TYPE_CHECKING:
    from .explanation import Explanation


class Verdict(NamedTuple):
    """A model against a baseline. `str` gives what the commands print, and `as_dict` their JSON.

    Args:
        metric: What the scores are in.
        on: What was measured, such as "80 lists".
        lists: Their number.
        first: The score of the first hypotheses.
        rescored: That of the model's choices.
        oracle: That of each list's best hypothesis by the sentence-level metric.
        difference: The gain of `rescored` over the baseline, with its interval and `outcome`.
        chosen: The (statistics, lists) of the choices, to test them against another model's.
        baseline: What the model is tested against; its score is `baseline_score`.
        versus_first: The gain over the first hypotheses.
        overlap: The number of lists whose sentences the model was tuned on.
        held_out: False if that is all of them.
        also: The verdicts in further metrics.
        explanation: The figures of the report, if one was asked for.
    """

    metric: Metric
    on: str
    lists: int
    first: Score
    rescored: Score
    oracle: Score
    difference: Difference
    chosen: Floats
    baseline: Baseline
    versus_first: Difference
    overlap: int = 0
    held_out: bool = True
    also: tuple[Verdict, ...] = ()
    explanation: Explanation | None = None

    @classmethod
    def of(
        cls,
        metric: Metric,
        on: str,
        first: Floats,
        chosen: Floats,
        best: Floats,
        baseline: Baseline,
    ) -> Verdict:
        """From the (statistics, lists) of the first, the chosen and the best hypotheses."""
        versus_first = difference = paired_bootstrap(metric, first, chosen)
        if not baseline.is_first:
            difference = paired_bootstrap(metric, baseline.stats, chosen)
        lists = first.shape[1]
        return cls(
            metric,
            f"{lists:,} {on}",
            lists,
            Score.of(metric, first),
            Score.of(metric, chosen),
            Score.of(metric, best),
            difference,
            chosen,
            baseline,
            versus_first,
        )

    @staticmethod
    def joined(by_metric: Iterable[Verdict]) -> Verdict:
        """The first of these, with the others as its `also`."""
        verdict, *also = by_metric
        return verdict._replace(also=tuple(also))

    @property
    def by_metric(self) -> tuple[Verdict, ...]:
        """Itself, and then the verdicts in further metrics."""
        return self, *self.also

    @property
    def baseline_score(self) -> Score:
        return Score.of(self.metric, self.baseline.stats)

    def details(self) -> dict[str, tuple[int, int]]:
        """What the metric counts, such as WER's deletions, for the baseline and the model."""
        before, after = (self.metric.details(summed(x)) for x in (self.baseline.stats, self.chosen))
        return {name: (before[name], after[name]) for name in before}

    def as_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "metric": self.metric.signature,
            "on": self.on,
            "lists": self.lists,
            "first_best": self.first._asdict(),
            "baseline": {"name": self.baseline.name, **self.baseline_score._asdict()},
            "rescored": self.rescored._asdict(),
            "oracle": self.oracle._asdict(),
            "overlap": self.overlap,
            "held_out": self.held_out,
            **self.difference.as_dict(),
            "versus_first": self.versus_first.as_dict(),
        }
        for name, (before, after) in self.details().items():
            found["baseline"][name], found["rescored"][name] = before, after
        if self.also:
            found["also"] = [verdict.as_dict() for verdict in self.also]
        if self.explanation:
            found |= self.explanation.as_dict()
        return found

    def __str__(self) -> str:
        metric, found = self.metric, self.difference
        lower = ", lower being better" if metric.sign < 0 else ""
        lines = [
            f"{metric.label} on {self.on} ({metric.signature}){lower}:",
            score_line("first-best", metric, self.first),
            f"{score_line('baseline', metric, self.baseline_score)}   "
            f"{self.baseline.description()}",
            score_line("rescored", metric, self.rescored),
            score_line("oracle", metric, self.oracle),
            f"{self._gain_line('gain', found)}, one-sided p = {found.p:.4f}",
        ]
        if not self.baseline.is_first:
            lines.append(self._gain_line("over first", self.versus_first))
        if details := self.details():
            lines.append("  " + ", ".join(f"{x} {a:,} to {b:,}" for x, (a, b) in details.items()))
        lines += [
            f"  {found.changed:,} of the lists change in score; "
            f"paired bootstrap, {RESAMPLES:,} resamples",
            self.conclusion(),
        ]
        return "\n\n".join(["\n".join(lines), *map(str, self.also)])

    def _gain_line(self, name: str, difference: Difference) -> str:
        gain, low, high = (signed(self.metric, value) for value in difference[:3])
        return f"  {name:<11}{gain:>6}   95% interval {low} to {high}"

    def conclusion(self) -> str:
        """The outcome in one sentence."""
        found, name = self.difference, self.baseline.name
        over = "" if self.baseline.is_first else f" over {name}"
        if not self.held_out:
            return "Not held out: the model was tuned on all these sentences, so this flatters it."
        if found.outcome == "gain":
            return f"Rescoring gives a significant gain{over}."
        if found.outcome == "loss":
            return f"No gain: rescoring is significantly worse than {name}."
        if not found.changed:
            return f"No gain: in every list the choice scores the same as {name}."
        if found.gain <= 0:
            return f"No gain: rescoring is no better than {name}."
        if found.changed < FEWEST_CHANGES:
            return f"No significant gain{over}: too few lists change to tell."
        return f"No significant gain{over}: the interval includes zero, so this may be chance."
