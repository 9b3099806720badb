"""The options of a held-out verdict."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._support.options import Kind, Options, option
from ..errors import OptionError
from ..features import SELECTORS
from ..loading.options import MetricOptions
from ..metrics import METRICS
from ..metrics.function import FunctionMetric, MetricChoice
from ..model.model import Model

FIRST, BEST, FEATURE, MAJORITY = "first", "best", "feature:", "majority"


class BaselineKind(Kind):
    expected = "first, best, feature:NAME, a name of --select, a model or a file of outputs"

    def convert(self, value: Any) -> str | Model:
        if isinstance(value, Model):
            return value
        if isinstance(value, os.PathLike):  # a file, even if it is called "first"
            value = os.path.join(os.curdir, value)
        name = str(super().convert(value))
        is_word = name in (FIRST, BEST, "-", *SELECTORS) or name.startswith(FEATURE)
        if not is_word and not os.path.exists(name):
            raise OptionError(f"--baseline {name}: there is no such file; expected {self.expected}")
        return name


class MetricList(Kind):
    """Metrics, in a sequence or joined by commas."""

    expected = "names of metrics"
    repeatable = True

    def check(self, name: str, value: Any) -> tuple[str | FunctionMetric, ...]:
        items = value if isinstance(value, list | tuple) else [value]
        metrics: list[Any] = []
        for item in items:
            metrics += map(str.strip, item.split(",")) if isinstance(item, str) else [item]
        return tuple(MetricChoice(METRICS).check(name, x) for x in metrics if x is not None)


class VerdictOptions(Options):
    """What a model is tested against, and in which further metrics."""

    baseline: str | Model = option(
        BEST,
        BaselineKind("WHAT"),
        "what has to be beaten: best (the strongest simple rule), first, feature:NAME, a name of "
        "--select such as majority, another MODEL.json, or a TEXT_FILE with an output per line",
    )
    also_metric: tuple[str | FunctionMetric, ...] = option(
        (), MetricList("NAME,..."), "further metrics to show the verdict in"
    )
    answer: str | None = None  # what --baseline majority counts, if the model itself does not

    @property
    def feature(self) -> str | None:
        """The name after "feature:", if the baseline is given so."""
        if isinstance(self.baseline, str) and self.baseline.startswith(FEATURE):
            return self.baseline.removeprefix(FEATURE)
        return None

    @property
    def has_rival(self) -> bool:
        """Whether the baseline is another model or a file of outputs, and not a rule."""
        return self.baseline not in (FIRST, BEST) and self.feature is None


def with_metrics(given: Mapping[str, Any]) -> tuple[MetricOptions, VerdictOptions]:
    """Both groups out of `given`, whose "metric" may be several. The first leads."""
    metrics = MetricList().check("metric", given.get("metric"))
    options = VerdictOptions.among(given)
    if options.baseline == MAJORITY:
        options = replace(options, answer=given.get("answer"))
    scoring = MetricOptions.among({**given, "metric": metrics[0] if metrics else None})
    return scoring, replace(options, also_metric=metrics[1:] + options.also_metric)
