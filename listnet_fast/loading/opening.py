"""Opens sets of lists that are to be measured, and settles the metric."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from .._support.tokenizers import Tokenizer
from ..checks.options import InputOptions
from ..errors import InputError
from ..formats.input import Input
from ..formats.opening import open_source
from ..lists.preprocessing import SUBWORD_MARKERS, SUITABLE, Preprocessing
from ..metrics import METRICS
from ..metrics.base import Metric
from ..metrics.function import FunctionMetric
from .inspection import Inspected, inspect, read_references
from .options import MetricOptions


class Prepared(NamedTuple):
    sets: list[Inspected]
    metric: Metric
    preprocessing: Preprocessing  # without features


def prepare(
    sets: Sequence[Input],
    scoring: MetricOptions,
    options: InputOptions,
    closing: ExitStack,
    threads: int,
    by_id: bool = True,
    bounded: bool = False,
) -> Prepared:
    """Every further set is read with the dense features of the first."""
    opened: list[Inspected] = []
    for files in sets:
        first = opened[0].source if opened else None
        required = [group for group in first.groups if group.required] if first else []
        source = open_source(files, closing, threads, required, by_id, bounded)
        if first is not None:
            if source.given_groups != first.given_groups:
                raise source.error(0, "every tuning set needs the same --feature columns")
            position = sum(len(earlier.source) for earlier in opened)
            source = replace(source, groups=first.groups, first=position)
        opened.append(inspect(*read_references(source, files, threads), files, options))
    may_undo = [kind for kind in SUBWORD_MARKERS if kind not in opened[0].kept_markers]
    if options.subwords != "auto":
        may_undo = list(opened[0].source.subwords)
    preprocessing = Preprocessing(
        tokenize=scoring.tokenize or SUITABLE,
        lowercase=scoring.lowercase,
        text_norm=scoring.text_norm,
        subwords=tuple(may_undo),
        segmented=opened[0].source.subwords,
        tokenize_source=SUITABLE,
    )
    metric = metric_for(opened, sets[0], scoring, options)
    return Prepared(opened, metric, opened[0].resolved(preprocessing))


def metric_for(
    sets: Sequence[Inspected], files: Input, scoring: MetricOptions, options: InputOptions
) -> Metric:
    """The metric, checked against what the input offers."""
    if isinstance(scoring.metric, FunctionMetric):
        sources = [inspected.source for inspected in sets]
        return scoring.metric.for_lists(
            sources, Tokenizer(scoring.tokenize or "none", scoring.lowercase, scoring.text_norm)
        )
    kind = METRICS[scoring.metric or ("gain" if sets[0].source.has_targets else "bleu")]
    for source in (inspected.source for inspected in sets):
        if kind.from_targets and not source.has_targets:
            raise InputError(
                f"--metric {kind.name} needs one number per hypothesis: give --targets"
            )
        if not kind.from_targets and source.references is None:
            raise InputError(
                f"{kind.label} needs references: give --ref, or --targets and no --metric"
            )
    if not kind.from_targets and files.targets is not None:
        raise InputError(
            f"--targets takes the place of --metric {kind.name}; they are a gain or a cost"
        )
    tokenize = scoring.tokenize
    if tokenize is None:
        tokenize = kind.usual_tokenizer(sets[0].resolved(Preprocessing(SUITABLE)).tokenize)
    metric = kind(Tokenizer(tokenize, scoring.lowercase, scoring.text_norm))
    for inspected in () if kind.from_targets else sets:
        inspected.check_spelling(metric.tokenizer, options)
    return metric
