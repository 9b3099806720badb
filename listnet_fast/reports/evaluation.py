"""Measures rescoring on lists that training has not seen: a file of them, or folds."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .._kernels import screen
from .._support.arrays import Doubles, Flags, Floats
from .._support.options import Whole
from .._support.progress import Progress, quiet
from ..checks.overlap import fingerprints, fold_numbers, sentence_groups, were_tuned_on
from ..errors import InputError, counted
from ..formats.batch import Batch
from ..formats.input import Input
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..loading.building import measure
from ..loading.opening import metric_for
from ..loading.options import MetricOptions
from ..metrics import METRICS
from ..metrics.function import check_not_function
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..tuners.options import TunerOptions
from ..tuners.run import tune
from .verdict import Verdict

_SIGNATURE = re.compile(r"([^|]*)(?:\|case:(\w+)\|tok:([^|]+))?(?:\|norm:([^|]+))?")


def evaluate(
    model: PreparedModel,
    files: Input,
    scoring: MetricOptions = MetricOptions(),
    progress: Progress = quiet,
) -> Verdict:
    """Measures what `rescore` chooses. Unless `scoring` names a metric, it is the model's own."""
    with ExitStack() as closing:
        lists = model.open(files, closing, with_references=True)
        metric = metric_for([lists], files, _as_trained(model.model, files, scoring), model.options)
        tuned_on = model.model.tuned_on

        def picks(batch: Batch, scores: Doubles) -> tuple[Floats, Flags]:
            stats, columns = measure(batch, metric)
            gains = metric.sign * metric.sentence(stats)[columns]
            rows = [screen.first_highest(values, batch.bounds) for values in (scores, gains)]
            found = np.stack([stats[:, columns[row]] for row in (batch.bounds[:-1], *rows)])
            return found, were_tuned_on(fingerprints(batch), tuned_on)

        parts = list(model.scored(lists, picks, progress, targets=metric.from_targets))
    found = np.concatenate([stats for stats, _ in parts], axis=2)
    seen = np.concatenate([overlap for _, overlap in parts])
    on = "lists"
    if lists.spare_references:
        on += f", not counting {counted(lists.spare_references, 'reference')} without one"
    if not (model.options.allow_overlap or seen.all() or not seen.any()):
        on += f", not counting {int(seen.sum()):,} whose sentences were tuned on"
        found = found[:, :, ~seen]
    return Verdict.of(metric, on, *found)._replace(overlap=int(seen.sum()), held_out=not seen.all())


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


def cross_validate(
    lists: Lists,
    options: TunerOptions,
    folds: int = 4,
    allow_overlap: bool = False,
    progress: Progress = quiet,
) -> Verdict:
    """Chooses in each fold with a model trained on the others, and measures all choices together.

    A fold is a block of neighbouring lists, since sentences of one document resemble each other.
    Lists with the same references or source join the fold of the first of them.
    """
    folds = checked_folds(folds, len(lists))
    groups = (
        np.arange(len(lists)) if allow_overlap else sentence_groups(lists.fingerprints[lists.ids])
    )
    fold_of = fold_numbers(groups, folds)
    if not np.bincount(fold_of, minlength=folds).all():
        raise InputError(
            f"the lists share so many references or sources that {folds} folds cannot be kept "
            "apart; give fewer folds, or --allow-overlap"
        )
    chosen = np.empty((lists.metric.width, len(lists)), np.float32)
    for fold in range(folds):
        held_out = fold_of == fold
        try:
            fit = tune(with_feature_scales(lists.select(~held_out)), options)
        except InputError as error:
            raise InputError(f"{error} (in fold {fold + 1} of {folds})") from None
        chosen[:, held_out] = fit.best_stats(lists.select(held_out))
        progress("cross-validating", 1, folds)
    return Verdict.of(
        lists.metric,
        f"lists, held out by {folds}-fold cross-validation",
        lists.first_stats(),
        chosen,
        lists.best_stats(),
    )


def checked_folds(folds: int, lists: int) -> int:
    count: int = Whole().check("cv", folds)
    if not 2 <= count <= lists:
        raise InputError(f"--cv is {folds}, expected from 2 to the number of lists, {lists:,}")
    return count
