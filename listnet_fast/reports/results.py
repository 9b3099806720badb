"""What a comparison of tuners found, as JSON and as a table."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..errors import quoted
from ..metrics.base import Metric
from .significance import Difference
from .summary import Score, digits
from .verdict import Verdict


class Result(NamedTuple):
    dev: Score
    dev_gain: float
    test: Verdict
    seconds: float  # of tuning once on all dev lists, without reading them
    steps: Sequence[str]  # what the tuner did

    @property
    def gap(self) -> float:
        """How much of the gain on dev is lost on test."""
        return self.dev_gain - self.test.difference.gain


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
            "test": {
                **self.result.test.rescored._asdict(),
                **self.result.test.difference.as_dict(),
            },
            "gap": self.result.gap,
            "seconds": self.result.seconds,
            "steps": self.result.steps,
            "versus_first": self.versus_first and self.versus_first.as_dict(),
            "versus_before": self.versus_before and self.versus_before.as_dict(),
        }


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

    @property
    def test(self) -> Verdict:
        """Any row's verdict, for what all rows share: the metric, first-best and oracle."""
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
        test = self.test.as_dict()
        return {
            "metric": test["metric"],
            "dev": {
                "lists": self.dev_lists,
                "first_best": self.dev_first._asdict(),
                "oracle": self.dev_oracle._asdict(),
            },
            "test": {key: test[key] for key in ("on", "lists", "first_best", "oracle")},
            "rows": [row.as_dict() for row in self.rows],
            "curves": self.curves and self.curves._asdict(),
        }

    def __str__(self) -> str:
        test, metric, stages = self.test, self.test.metric, self.stages()
        leader = self.rows[0].method
        titles = "dev,test,length,gain,95% interval,p,gap,seconds".split(",")
        table = [["", *titles, f"vs {leader}"]]
        if len(stages) > 1:
            table[0].append("vs before")
        table.append(["no rescoring", *_scores(metric, self.dev_first, test.first)])
        table.append(["oracle", *_scores(metric, self.dev_oracle, test.oracle)])
        for title, rows in stages:
            table.append([title + ":" if len(stages) > 1 else ""])
            table += [_cells(metric, row) for row in rows]
        fall = f" (a fall in {metric.label})" if metric.sign < 0 else ""
        notes = [
            f"gain: on test, over no rescoring{fall}; *: the 95% interval excludes zero; "
            "p: one-sided",
            "gap: the gain on dev less the gain on test; length: on test, against the references",
        ]
        if len(stages) > 1:
            notes.append("vs before: against the same method without this group")
        if not any(
            row.result and row.result.test.difference.outcome == "gain" for row in self.rows
        ):
            notes.append("No method gives a significant gain.")
        head = (
            f"{metric.label} ({metric.signature}); dev: {self.dev_lists:,} lists; test: {test.on}"
        )
        return "\n".join([head, "", *_aligned(table), "", *notes])


def _scores(metric: Metric, dev: Score, test: Score) -> list[str]:
    ratio = "-" if test.length_ratio is None else f"{test.length_ratio:.3f}"
    return [f"{dev.value:{digits(metric)}}", f"{test.value:{digits(metric)}}", ratio]


def _cells(metric: Metric, row: Row) -> list[str]:
    if row.result is None:
        return [f"{row.method:<12}  did not run: {row.problem}"]
    signed, found = "+" + digits(metric), row.result.test.difference

    def starred(difference: Difference | None) -> str:
        if difference is None:
            return ""
        return f"{difference.gain:{signed}}{' ' if difference.outcome == 'none' else '*'}"

    return [
        row.method,
        *_scores(metric, row.result.dev, row.result.test.rescored),
        starred(found),
        f"{found.low:{signed}} to {found.high:{signed}}",
        f"{found.p:.4f}",
        f"{row.result.gap:{signed}}",
        f"{row.result.seconds:.2f}",
        starred(row.versus_first),
        starred(row.versus_before),
    ]


def _aligned(table: list[list[str]]) -> list[str]:
    """The first column to the left and the others to the right. A lone cell runs on."""
    widths = [
        max(len(cells[i]) for cells in table if len(cells) > max(i, 1))
        for i in range(len(table[0]))
    ]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in table
    ]
