"""What a comparison of tuners found."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..errors import quoted
from . import tables
from .scores import Score
from .significance import Difference
from .verdict import Verdict


class Result(NamedTuple):
    dev: Score
    dev_gain: float
    test: Verdict
    seconds: float  # of tuning once on all dev lists, without reading them
    steps: Sequence[str]  # what the tuner did

    @property
    def gap(self) -> float:
        """How much of the gain over the first hypotheses on dev is lost on test."""
        return self.dev_gain - self.test.versus_first.gain


class Row(NamedTuple):
    added: tuple[str, ...]  # the features that this stage adds to the one before
    method: str
    result: Result | None
    problem: str | None = None  # why there is no result
    versus_first: Difference | None = None  # on test, against the stage's first method
    versus_before: Difference | None = None  # against this method in the stage before

    def as_dict(self) -> dict[str, Any]:
        head = {"added": self.added, "method": self.method}
        if self.result is None:
            return {**head, "problem": self.problem}
        return {
            **head,
            "dev": {**self.result.dev._asdict(), "gain": self.result.dev_gain},
            "test": _outcome(self.result.test),
            "also": [{"metric": x.metric.signature, **_outcome(x)} for x in self.result.test.also],
            "gap": self.result.gap,
            "seconds": self.result.seconds,
            "steps": self.result.steps,
            "versus_first": self.versus_first and self.versus_first.as_dict(),
            "versus_before": self.versus_before and self.versus_before.as_dict(),
        }


def _outcome(verdict: Verdict) -> dict[str, Any]:
    found = {**verdict.rescored._asdict(), **verdict.difference.as_dict()}
    return found | {"gain_over_first": verdict.versus_first.gain}


class Curves(NamedTuple):
    """The published method on the features from files, by normalisation."""

    # The lists seen by SGD, and the mean sentence-level metric of the choices on dev.
    convergence: dict[str, list[tuple[int, float]]]
    # The range r, and the corpus metric on dev and on test.
    ranges: dict[str, list[tuple[float, float, float]]]


class Comparison(NamedTuple):
    """`str` gives the table that the command prints."""

    rows: Sequence[Row]  # at least one has a result
    dev_lists: int
    dev_first: Score
    dev_oracle: Score
    curves: Curves | None = None
    cumulative: bool = True  # whether a stage adds to the one before it, or to the first

    @property
    def test(self) -> Verdict:
        """Any row's verdict, for what all rows share: the metric, baseline and oracle."""
        return next(row.result.test for row in self.rows if row.result)

    def stages(self) -> list[tuple[str, list[Row]]]:
        """Each stage's title, in printable characters, and its rows."""
        return [
            (
                "+ " + ", ".join(quoted(name)[1:-1] for name in added) if added else "base",
                list(rows),
            )
            for added, rows in groupby(self.rows, lambda row: row.added)
        ]

    def as_dict(self) -> dict[str, Any]:
        test, shared = self.test.as_dict(), ("on", "lists", "first_best", "baseline", "oracle")
        return {
            "metric": test["metric"],
            "dev": {
                "lists": self.dev_lists,
                "first_best": self.dev_first._asdict(),
                "oracle": self.dev_oracle._asdict(),
            },
            "test": {key: test[key] for key in shared},
            "also": [{key: x[key] for key in ("metric", *shared)} for x in test.get("also", ())],
            "rows": [row.as_dict() for row in self.rows],
            "curves": self.curves and self.curves._asdict(),
        }

    def __str__(self) -> str:
        return tables.as_text(self)

    def as_csv(self) -> str:
        """A line for each row, with every digit."""
        return tables.as_csv(self)

    def as_latex(self) -> str:
        """A `tabular` for the package booktabs."""
        return tables.as_latex(self)
