"""Checks the lists, and runs the tuner that some options belong to."""

from __future__ import annotations

from importlib import import_module

import numpy as np

from .._support.progress import Progress, quiet
from ..errors import InputError, OptionError
from ..executors.budget import WEIGHT_BYTES
from ..features import LEARNT
from ..lists.container import Lists
from .base import Fit, Tuner, starting_point
from .options import TunerOptions
from .total import without_total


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
    if lists.preprocessing.has(*LEARNT):
        from .auto import tune_with_hit_rates

        return tune_with_hit_rates(tune, lists, options, progress)
    fit = tuner_of(options)(lists, options, progress)
    if not np.isfinite(fit.weights).all():
        raise InputError("training diverged; try a lower --rate or a higher --l2")
    start, free = starting_point(lists, options)
    fit = fit._replace(weights=np.where(free, fit.weights, start))
    if options.linear and (moved := without_total(lists, fit.weights, free)) is not None:
        return Fit(moved, [*fit.steps, "the total's weight moved to the features that it sums"])
    return fit
