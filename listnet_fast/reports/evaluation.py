"""Measures rescoring on lists that training has not seen: a file of them, or folds."""

from __future__ import annotations

import re
from contextlib import ExitStack

import numpy as np

from .._kernels import screen
from .._support.arrays import Doubles, Floats
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.text.nbest import Input
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..loading import MetricOptions
from ..loading.building import measure
from ..loading.opening import metric_for
from ..loading.references import with_references
from ..metrics import METRICS, metric_class
from ..metrics.targets import Gain
from ..model import Model
from ..pipelines.rescore import open_for, scored
from ..tuners.base import Tuning, tune
from .verdict import Verdict

_SIGNATURE = re.compile(r"([^|]*)(?:\|case:(\w+)\|tok:([^|]+))?")


def evaluate(
    model: Model,
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    threads: int | None = None,
    progress: Progress = quiet,
) -> Verdict:
    """Measures what `rescore` chooses. Unless `scoring` names a metric, it is the model's own."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        source = open_for(model, files, closing, threads)
        source, _, spare = with_references(source, files, (), scoring.trust_refs, threads)
        metric, _ = metric_for([source], files, _as_trained(model, files, scoring))

        def picks(batch: Batch, scores: Doubles) -> Floats:
            stats, columns = measure(batch, metric)
            gains = metric.sign * metric.sentence(stats)[columns]
            rows = [screen.first_highest(values, batch.bounds) for values in (scores, gains)]
            return np.stack([stats[:, columns[row]] for row in (batch.bounds[:-1], *rows)])

        found = np.concatenate(list(scored(model, source, picks, threads, progress)), axis=2)
    return Verdict.of(
        metric, "lists" + f", not counting {spare:,} references without one" * bool(spare), *found
    )


def _as_trained(model: Model, files: Input, scoring: MetricOptions) -> MetricOptions:
    """`scoring`, completed from the model's metric if the files allow that one."""
    signature = _SIGNATURE.match(str(model.training.get("metric")))
    if scoring.metric or not signature or signature[1] not in METRICS:
        return scoring
    name, case, tokenize = signature.groups()
    if issubclass(metric_class(name), Gain):
        return scoring if files.refs and files.targets is None else scoring._replace(metric=name)
    if files.targets is not None:
        return scoring
    return scoring._replace(
        metric=name,
        tokenize=scoring.tokenize or tokenize,
        lowercase=scoring.lowercase or case == "lc",
    )


def cross_validate(
    lists: Lists, options: Tuning = Tuning(), folds: int = 4, progress: Progress = quiet
) -> Verdict:
    """Chooses in each fold with a model trained on the others, and measures all choices together.

    A fold is a block of neighbouring lists, since sentences of one document resemble each other.
    """
    check_folds(folds, len(lists))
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


def check_folds(folds: int, lists: int) -> None:
    if not 2 <= folds <= lists:
        raise InputError(f"--cv is {folds}, expected from 2 to the number of lists, {lists:,}")
