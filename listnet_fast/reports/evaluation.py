"""Measures rescoring on lists that training has not seen: a file of them, or folds."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .._kernels import screen
from .._support.arrays import Doubles, Floats
from .._support.options import Whole
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.input import Input
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..loading.building import measure
from ..loading.opening import metric_for
from ..loading.options import MetricOptions
from ..loading.references import with_references
from ..metrics import METRICS
from ..metrics.function import check_not_function
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..tuners.options import TunerOptions
from ..tuners.run import tune
from .verdict import Verdict

_SIGNATURE = re.compile(r"([^|]*)(?:\|case:(\w+)\|tok:([^|]+))?")


def evaluate(
    model: PreparedModel,
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    progress: Progress = quiet,
) -> Verdict:
    """Measures what `rescore` chooses. Unless `scoring` names a metric, it is the model's own."""
    with ExitStack() as closing:
        source = model.open(files, closing)
        source, _, spare = with_references(
            source, files, source.subwords, scoring.trust_refs, model.threads
        )
        metric, _ = metric_for([source], files, _as_trained(model.model, files, scoring))

        def picks(batch: Batch, scores: Doubles) -> Floats:
            stats, columns = measure(batch, metric)
            gains = metric.sign * metric.sentence(stats)[columns]
            rows = [screen.first_highest(values, batch.bounds) for values in (scores, gains)]
            return np.stack([stats[:, columns[row]] for row in (batch.bounds[:-1], *rows)])

        parts = model.scored(source, picks, progress, targets=metric.from_targets)
        found = np.concatenate(list(parts), axis=2)
    on = f"lists, not counting {spare:,} references without one" if spare else "lists"
    return Verdict.of(metric, on, *found)


def _as_trained(model: Model, files: Input, scoring: MetricOptions) -> MetricOptions:
    """`scoring`, completed from the model's metric if the files allow that one."""
    signature = _SIGNATURE.match(str(model.training.get("metric")))
    if not scoring.metric and files.targets is None:
        check_not_function(str(model.training.get("metric")))
    if scoring.metric or not signature or signature[1] not in METRICS:
        return scoring
    name, case, tokenize = signature.groups()
    if METRICS[name].from_targets:
        return scoring if files.refs and files.targets is None else replace(scoring, metric=name)
    if files.targets is not None:
        return scoring
    return replace(
        scoring,
        metric=name,
        tokenize=scoring.tokenize or tokenize,
        lowercase=scoring.lowercase or case == "lc",
    )


def cross_validate(
    lists: Lists, options: TunerOptions, folds: int = 4, progress: Progress = quiet
) -> Verdict:
    """Chooses in each fold with a model trained on the others, and measures all choices together.

    A fold is a block of neighbouring lists, since sentences of one document resemble each other.
    """
    folds = checked_folds(folds, len(lists))
    fold_of = np.arange(len(lists)) * folds // len(lists)
    chosen = []
    for fold in range(folds):
        held_out = fold_of == fold
        try:
            fit = tune(with_feature_scales(lists.select(~held_out)), options)
        except InputError as error:
            raise InputError(f"{error} (in fold {fold + 1} of {folds})") from None
        chosen.append(fit.best_stats(lists.select(held_out)))
        progress("cross-validating", 1, folds)
    return Verdict.of(
        lists.metric,
        f"lists, held out by {folds}-fold cross-validation",
        lists.first_stats(),
        np.concatenate(chosen, axis=1),
        lists.best_stats(),
    )


def checked_folds(folds: int, lists: int) -> int:
    count: int = Whole().check("cv", folds)
    if not 2 <= count <= lists:
        raise InputError(f"--cv is {folds}, expected from 2 to the number of lists, {lists:,}")
    return count
