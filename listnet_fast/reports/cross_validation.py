"""A verdict from the tuning lists alone: each fold is chosen by a model of the others."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from .._support.arrays import Floats, Ints
from .._support.options import Whole
from .._support.progress import Progress, quiet
from ..checks.overlap import fold_numbers, sentence_groups
from ..errors import InputError
from ..features.options import FeatureOptions
from ..formats.input import Input
from ..lists.container import Lists
from ..lists.scales import with_feature_scales
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..pipelines.train import ReadOptions, read_lists
from ..tuners.base import Fit, starting_point
from ..tuners.options import TunerOptions
from ..tuners.rules import FIRST, STARTING_WEIGHTS
from ..tuners.run import tune
from .baselines import (
    Baseline,
    rules_by_feature,
    rules_of_lists,
    strongest,
    strongest_simple,
)
from .options import BEST, VerdictOptions
from .rereading import can_be_read_again
from .rivals import Rival
from .verdict import Verdict

_FOLDS_KEPT = 4  # ready for the next tuner


def cross_validate(
    lists: Lists,
    tuner: TunerOptions,
    folds: int = 4,
    allow_overlap: bool = False,
    progress: Progress = quiet,
    options: VerdictOptions = VerdictOptions(),
) -> Verdict:
    """Chooses in each fold with a model trained on the others, and measures all the choices."""
    split = Folds(lists, folds, allow_overlap, options)
    baselines = split.baselines(options, tuner)
    fits = []
    for fold in range(split.count):
        fits.append(split.fit(tuner, fold))
        progress("cross-validating", 1, split.count)
    return split.verdict(fits, baselines)


class Folds:
    """Tuning lists in blocks of neighbours, since sentences of one document resemble each other.

    Lists with the same references or source join the fold of the first of them.
    """

    def __init__(
        self, lists: Lists, count: int, allow_overlap: bool, options: VerdictOptions
    ) -> None:
        self.lists, self.count = lists, checked_folds(count, len(lists))
        self.fold_of = _fold_numbers(lists, self.count, allow_overlap)
        self._training = lru_cache(_FOLDS_KEPT)(partial(_all_but, lists, self.fold_of))
        self.by_metric = [lists]  # the same lists and features, with each metric's statistics
        for metric in options.also_metric:
            sets, reading = _origin(lists)
            scoring = replace(reading.metric, metric=metric)
            self.by_metric.append(_again(lists, sets, reading._replace(metric=scoring)))

    def fit(self, tuner: TunerOptions, fold: int) -> Fit:
        """Of all lists but those of one fold."""
        try:
            return tune(self._training(fold), tuner)
        except InputError as error:
            raise InputError(f"{error} (in fold {fold + 1} of {self.count})") from None

    def baselines(self, options: VerdictOptions, tuner: TunerOptions) -> list[Baseline]:
        """One for each metric."""
        if not options.has_rival:
            return [_simple_baseline(lists, options, tuner) for lists in self.by_metric]
        sets, reading = _origin(self.lists)
        columns = dict.fromkeys(sets[0].features, 0.0)
        reader = Model(columns, preprocessing=self.lists.preprocessing._replace(features=()))
        like = PreparedModel(reader, reading.runtime, replace(reading.input, answer=None))
        with ExitStack() as closing:
            rival = Rival(options.baseline, closing, answer=reading.input.answer)
            found = rival.baselines(like, sets, [lists.metric for lists in self.by_metric])
        return [x._replace(stats=x.stats[:, self.lists.ids], texts=None) for x in found]

    def verdict(self, fits: Sequence[Fit], baselines: Sequence[Baseline]) -> Verdict:
        """From each fold's `fit`, and the `baselines`."""
        on = f"lists, held out by {self.count}-fold cross-validation"
        return Verdict.joined(
            Verdict.of(x.metric, on, x.first_stats(), self._chosen(x, fits), x.best_stats(), base)
            for x, base in zip(self.by_metric, baselines, strict=True)
        )

    def _chosen(self, lists: Lists, fits: Sequence[Fit]) -> Floats:
        chosen = np.empty((lists.metric.width, len(lists)), np.float32)
        for fold, fit in enumerate(fits):
            held_out = self.fold_of == fold
            chosen[:, held_out] = fit.best_stats(lists.select(held_out))
        return chosen


def _all_but(lists: Lists, fold_of: Ints, fold: int) -> Lists:
    return with_feature_scales(lists.select(fold_of != fold))


def checked_folds(folds: int, lists: int) -> int:
    count: int = Whole().check("cv", folds)
    if not 2 <= count <= lists:
        raise InputError(f"--cv is {folds}, expected from 2 to the number of lists, {lists:,}")
    return count


def _fold_numbers(lists: Lists, count: int, allow_overlap: bool) -> Ints:
    groups = (
        np.arange(len(lists)) if allow_overlap else sentence_groups(lists.fingerprints[lists.ids])
    )
    fold_of = fold_numbers(groups, count)
    if not np.bincount(fold_of, minlength=count).all():
        raise InputError(
            f"the lists share so many references or sources that {count} folds cannot be kept "
            "apart; give fewer folds, or --allow-overlap"
        )
    return fold_of


def _simple_baseline(lists: Lists, options: VerdictOptions, tuner: TunerOptions) -> Baseline:
    first = Baseline(FIRST, lists.first_stats())
    if options.feature is None and options.baseline != BEST:
        return first
    scores = _with_total(lists)
    if options.feature is not None:
        rules = rules_by_feature(options.feature, scores.groups, scores.sparse_names)
        return strongest(lists.metric, [Baseline(x.name, x.stats(scores), x) for x in rules])
    candidates = [Baseline(x.name, x.stats(scores), x) for x in rules_of_lists(scores)]
    if tuner.init:
        start = lists.from_raw(starting_point(lists, tuner)[0])
        candidates.append(Baseline(STARTING_WEIGHTS, lists.best_stats(start)))
    return strongest_simple(lists.metric, first, candidates)


def _with_total(lists: Lists) -> Lists:
    """The total is a rule even where the model may not use it. That takes reading them again."""
    if lists.origin is None:
        return lists
    sets, reading = _origin(lists)
    if not reading.features.decoder_only or not all(map(can_be_read_again, sets)):
        return lists
    checks = replace(reading.input, answer=None)
    return _again(lists, sets, reading._replace(features=FeatureOptions(), input=checks))


def _origin(lists: Lists) -> tuple[Sequence[Input], ReadOptions]:
    origin: tuple[Sequence[Input], ReadOptions] | None = lists.origin
    if origin is None:
        raise InputError("this baseline or metric needs the texts, so the lists must be from read")
    return origin


def _again(lists: Lists, sets: Sequence[Input], reading: ReadOptions) -> Lists:
    """The same lists, read with other options."""
    again = read_lists(sets, reading)
    if not np.array_equal(again.fingerprints, lists.fingerprints):
        raise InputError("the files have changed since the lists were read")
    return again.select(np.isin(again.ids, lists.ids))
