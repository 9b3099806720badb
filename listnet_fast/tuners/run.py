"""Checks the lists, and runs the tuner that some options belong to."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module

import numpy as np

from .._support.progress import Progress, quiet
from ..errors import InputError, OptionError
from ..executors.budget import WEIGHT_BYTES
from ..features import AUTO, LEARNT
from ..formats.schema import ORDER
from ..lists.container import Lists
from ..lists.magnitudes import scaled_without_outliers
from ..lists.sorting import is_sorted_by_metric
from .base import Fit, Tuner, starting_point
from .options import TunerOptions
from .rules import gain_over
from .total import without_total

_DIVERGED = 1e30  # a scaled weight at which scores are about to overflow single precision


def tuner_of(options: TunerOptions) -> Tuner:
    tuner: Tuner = import_module(f"{__package__}.{options.method}").tune
    return tuner


def _why_no_gain(lists: Lists) -> str:
    counts = lists.counts
    if counts.rows > counts.lists:
        return f"in no list do the hypotheses differ in {lists.metric.label}"
    if counts.unusable:
        return "no list has two hypotheses without an infinite value or a filler"
    return "no list has two different hypotheses"


def tune(lists: Lists, options: TunerOptions, progress: Progress = quiet) -> Fit:
    if not (lists.shards.compiled or options.in_reference):
        raise OptionError(f"--backend numpy has no --method {options.method}")
    if not lists.gain_spread:
        raise InputError(f"nothing to learn: {_why_no_gain(lists)}")
    if not lists.spread.any() and not len(lists.sparse_names):
        raise InputError("nothing to learn: in no list do the hypotheses differ in a feature")
    lists.shards.reserve(WEIGHT_BYTES * lists.size, f"solving for {lists.size:,} weights")
    if lists.column(ORDER) is not None and is_sorted_by_metric(lists):
        options = replace(options, freeze=(*options.freeze, ORDER))
    if not lists.preprocessing.has(*LEARNT):
        lists = scaled_without_outliers(lists) if options.is_default else lists
        return _finished(tuner_of(options)(lists, options, progress), lists, options)

    from .auto import tune_with_hit_rates
    from .hit_rates import HitRates

    rates, choosing = HitRates(lists), lists.preprocessing.has(AUTO)
    lists = scaled_without_outliers(rates.lists) if options.is_default else rates.lists
    fit = tune_with_hit_rates(tuner_of(options), lists, options, choosing, progress)
    return rates.spread_out(_finished(fit, lists, options))


def _finished(fit: Fit, lists: Lists, options: TunerOptions) -> Fit:
    """With frozen weights exactly as given, and without a total that is only the features' sum."""
    if not (np.abs(lists.from_raw(fit.weights)) < _DIVERGED).all():
        raise InputError("training diverged; try a lower --rate or a higher --l2")
    start, free = starting_point(lists, options)
    fit = fit._replace(weights=np.where(free, fit.weights, start))
    moved = without_total(lists, fit.weights, free) if options.linear else None
    if moved is None:
        return fit
    if fit.rule is not None and gain_over(lists, moved, fit.rule) < 0:  # by the total's rounding
        return fit
    step = "the total's weight moved to the features that it sums"
    return fit._replace(weights=moved, steps=[*fit.steps, step])
