"""Measures rescoring on a file of lists that training has not seen."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._kernels.screen import first_highest
from .._support.arrays import Doubles, Flags, Floats, Ints
from .._support.progress import Progress, quiet
from ..checks.overlap import fingerprints, were_tuned_on
from ..errors import counted
from ..formats.batch import Batch
from ..formats.input import Input
from ..formats.schema import ColumnGroup
from ..formats.streams import Path, name_of, replacing
from ..loading.building import measure
from ..loading.inspection import Inspected
from ..loading.opening import metric_for
from ..loading.options import MetricOptions
from ..metrics import METRICS
from ..metrics.base import Metric
from ..metrics.function import FunctionMetric, check_not_function
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..scorers.linear import BatchScorer, WeightTable
from ..tuners.rules import FIRST, STARTING_WEIGHTS
from .baselines import (
    Baseline,
    ByColumn,
    rules_by_feature,
    rules_of_model,
    rules_of_source,
    strongest,
    strongest_simple,
)
from .options import BEST, VerdictOptions
from .rereading import rereadable
from .rivals import Rival, need_targets
from .verdict import Verdict

_SIGNATURE = re.compile(r"([^|]*)(?:\|case:(\w+)\|tok:([^|]+))?(?:\|norm:([^|]+))?")


def evaluate(
    model: PreparedModel,
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    progress: Progress = quiet,
    options: VerdictOptions = VerdictOptions(),
    *,
    start: Model | None = None,
    explained: bool = False,
) -> Verdict:
    """Measures what `rescore` chooses.

    Args:
        model: What chooses.
        files: The lists, with their references or targets.
        scoring: Unless it names a metric, that is the model's own.
        progress: As for `read`.
        options: The baseline, and further metrics.
        start: The weights that training began with, which are one more simple rule.
        explained: Whether to add the `Verdict.explanation`, which takes a second pass.
    """
    model.runtime.run.rereads |= explained
    with ExitStack() as closing:
        rival = None
        if options.has_rival:
            rival = Rival(options.baseline, closing, answer=options.answer or model.options.answer)
        elif start and options.baseline == BEST:
            rival = Rival(start, closing, STARTING_WEIGHTS)
        if rival:
            files = rereadable(files, closing)
        lists = model.open(files, closing, with_references=True)
        metrics = _metrics(model, lists, files, scoring, options)
        rivals = rival.baselines(model, [files], metrics, progress) if rival else []
        metrics = [_Remembering(x) if isinstance(x, FunctionMetric) else x for x in metrics]
        rules = [_rules(model, lists, metric, options) for metric in metrics]
        choices = _choices(model, lists, metrics, rules, progress)
        counts = choices.counts
        verdicts = []
        for i, metric in enumerate(metrics):
            first, chosen, best, *by_rule = choices.by_metric[i]
            candidates = [Baseline(x.name, y, x) for x, y in zip(rules[i], by_rule, strict=True)]
            if rivals:
                candidates.append(rivals[i]._replace(stats=rivals[i].stats[:, counts]))
            if options.baseline == BEST:
                baseline = strongest_simple(metric, Baseline(FIRST, first), candidates)
            else:
                baseline = strongest(metric, candidates or [Baseline(FIRST, first)])
            verdicts.append(choices.verdict(metric, first, chosen, best, baseline))
        verdict = Verdict.joined(verdicts)
        if not explained:
            return verdict
        from .explanation import explain

        return verdict._replace(explanation=explain(model, lists, verdict, counts, progress))


def evaluate_together(
    reader: PreparedModel,
    models: Sequence[Model],
    files: Input,
    scoring: MetricOptions,
    options: VerdictOptions,
    baselines: Sequence[Baseline],
) -> list[Verdict]:
    """What `evaluate` gives for each of several models of one tuning set, in one pass.

    Args:
        reader: One more such model, which has a weight for every feature that any of them uses.
        models: What chooses.
        files: As for `evaluate`.
        scoring: The same.
        options: Its further metrics.
        baselines: One for each metric, from an earlier verdict on these files.
    """
    with ExitStack() as closing:
        lists = reader.open(files, closing, with_references=True)
        metrics = _metrics(reader, lists, files, scoring, options)
        choices = _choices(reader, lists, metrics, [list(map(_ByModel, models))] * len(metrics))
    by_metric = [
        [choices.verdict(metric, first, chosen, best, baseline) for chosen in by_model]
        for metric, baseline, (first, _, best, *by_model) in zip(
            metrics, baselines, choices.by_metric, strict=True
        )
    ]
    return list(map(Verdict.joined, zip(*by_metric, strict=True)))


def evaluate_and_report(
    model: PreparedModel,
    files: Input,
    scoring: MetricOptions,
    options: VerdictOptions,
    report: Path | None,
    name: str,
    progress: Progress = quiet,
) -> Verdict:
    """As `evaluate`, and writes the `report` if there is one. That calls the model `name`."""
    if report is None:
        return evaluate(model, files, scoring, progress, options)
    from .page import report_for

    with replacing(report) as output:  # a bad folder shows before the work
        verdict = evaluate(model, files, scoring, progress, options, explained=True)
        lists = ", ".join(os.path.basename(name_of(path)) for path in files.nbest_paths)
        output.write(report_for(report, verdict, f"{name} on {lists or 'candidates'}"))
    return verdict


def _metrics(
    model: PreparedModel,
    lists: Inspected,
    files: Input,
    scoring: MetricOptions,
    options: VerdictOptions,
) -> list[Metric]:
    scorings = [_as_trained(model.model, files, scoring)]
    scorings += [replace(scoring, metric=metric) for metric in options.also_metric]
    return [metric_for([lists], files, each, model.options) for each in scorings]


def _rules(
    model: PreparedModel, lists: Inspected, metric: Metric, options: VerdictOptions
) -> list[ByColumn]:
    """Those among which the baseline is sought."""
    if options.feature is not None:
        groups = model.feature_set(lists).groups
        return rules_by_feature(options.feature, groups, lists.sample.sparse_names)
    if options.baseline != BEST:
        return []
    rules = rules_of_source(lists.source, metric, model.threads) + rules_of_model(model.model)
    return list(dict.fromkeys(rules))


class _ByModel(NamedTuple):
    """A further model, as a rule."""

    model: Model

    def bind(self, groups: Sequence[ColumnGroup]) -> BatchScorer:
        return self.model.scorer.bind(WeightTable(self.model.weights), groups)


class _Choices(NamedTuple):
    """The first hypothesis, the model's, the oracle's and each rule's, in the lists that count."""

    by_metric: list[Floats]  # (choices, statistics, lists)
    counts: Flags  # by list
    seen: Flags  # by list: whether the model was tuned on its sentence
    spare_references: int

    def verdict(
        self, metric: Metric, first: Floats, chosen: Floats, best: Floats, baseline: Baseline
    ) -> Verdict:
        on = "lists"
        if self.spare_references:
            on += f", not counting {counted(self.spare_references, 'reference')} without one"
        if left_out := np.count_nonzero(~self.counts):
            on += f", not counting {left_out:,} whose sentences were tuned on"
        verdict = Verdict.of(metric, on, first, chosen, best, baseline)
        return verdict._replace(overlap=int(self.seen.sum()), held_out=not self.seen.all())


def _choices(
    model: PreparedModel,
    lists: Inspected,
    metrics: Sequence[Metric],
    rules: Sequence[Sequence[ByColumn | _ByModel]],
    progress: Progress = quiet,
) -> _Choices:
    """`rules` has those of each metric."""
    groups = model.feature_set(lists).groups
    scorers = [[rule.bind(groups) for rule in of_metric] for of_metric in rules]

    def choose(batch: Batch, scores: Doubles) -> tuple[list[Floats], Ints]:
        found = []
        for metric, of_metric in zip(metrics, scorers, strict=True):
            stats, columns = measure(batch, metric)
            gains = metric.sign * metric.sentence(stats)[columns]
            rankings = [scores, gains, *(scorer(batch) for scorer in of_metric)]
            rows = [batch.bounds[:-1], *(first_highest(x, batch.bounds) for x in rankings)]
            found.append(np.stack([stats[:, columns[row]] for row in rows]))
        return found, fingerprints(batch)

    parts = list(model.scored(lists, choose, progress, targets=need_targets(metrics)))
    seen = were_tuned_on(np.concatenate([prints for _, prints in parts]), model.model.tuned_on)
    counts = np.ones_like(seen) if model.options.allow_overlap or seen.all() else ~seen
    by_metric = zip(*(found for found, _ in parts), strict=True)
    stats = [np.concatenate(x, axis=2)[:, :, counts] for x in by_metric]
    return _Choices(stats, counts, seen, lists.spare_references)


class _Remembering(FunctionMetric):
    """A user's metric may be slow, so it is asked about each list of a source only once."""

    def __init__(self, metric: FunctionMetric) -> None:
        vars(self).update(vars(metric))
        self._known: dict[int, Floats] = {}

    def of_batch(self, batch: Batch) -> Floats:
        positions = range(batch.first, batch.first + len(batch))
        if not all(position in self._known for position in positions):
            by_list = np.split(super().of_batch(batch), batch.texts.bounds[1:-1], axis=1)
            self._known.update(zip(positions, by_list, strict=True))
        return np.concatenate([self._known[position] for position in positions], axis=1)


def like_training(scoring: MetricOptions) -> MetricOptions:
    """For a model just trained with `scoring`. It knows its metric, unless that is a function."""
    return scoring if isinstance(scoring.metric, FunctionMetric) else replace(scoring, metric=None)


def _as_trained(model: Model, files: Input, scoring: MetricOptions) -> MetricOptions:
    """`scoring`, completed from the model's metric if the files allow that one."""
    signature = _SIGNATURE.match(str(model.training.get("metric")))
    if not scoring.metric and files.targets is None:
        check_not_function(str(model.training.get("metric")))
    if scoring.metric or not signature or signature[1] not in METRICS:
        return scoring
    name, case, tokenize, text_norm = signature.groups()
    if METRICS[name].from_targets:
        return scoring if files.refs and files.targets is None else replace(scoring, metric=name)
    if files.targets is not None:
        return scoring
    return replace(
        scoring,
        metric=name,
        tokenize=scoring.tokenize or tokenize,
        lowercase=scoring.lowercase or case == "lc",
        text_norm=text_norm if scoring.text_norm == "none" else scoring.text_norm,
    )
