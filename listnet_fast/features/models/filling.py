"""Fills a batch's columns from all the models, list by list."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from ..._support.arrays import Ints
from ..._support.progress import Progress, quiet
from ...formats.base import Source
from ...formats.batch import Batch
from ..base import Context, Feature
from .base import Hypotheses, ModelFeature
from .top import best_texts, costs_of

STAGE = "scoring"
_LISTS_AT_A_TIME = 64


class ScoringPass:
    """The `Progress` of one pass over lists that models score, shared by its threads.

    Models take nearly all the time, so it reports their share of the lines and no other stage.
    """

    def __init__(self, progress: Progress = quiet, lines: int = 0) -> None:
        self._progress, self._lines = progress, lines
        self.failure: BaseException | None = None  # ends the other threads' work at their next list

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage == STAGE:
            self._progress(STAGE, done, self._lines)


def scoring_progress(
    features: Sequence[Feature], sources: Sequence[Source], progress: Progress
) -> Progress:
    """What to report to while these lists are read with these features."""
    if not any(isinstance(feature, ModelFeature) for feature in features):
        return progress
    return ScoringPass(progress, sum(int(source.line_bounds[-1]) for source in sources))


def fill_from_models(
    places: Sequence[tuple[ModelFeature, slice]], batch: Batch, context: Context
) -> None:
    """Every model scores a list before any goes on to the next, so that progress is even."""
    scoring = context.progress if isinstance(context.progress, ScoringPass) else ScoringPass()
    try:
        with ExitStack() as closing:
            for feature, _ in places:
                if not feature.thread_safe:
                    closing.enter_context(feature.runtime.run.lock)
                if (store := feature.store()) is not None:
                    closing.callback(store.save)
            columns = [_Columns(feature, place, batch, context) for feature, place in places]
            count = len(batch.bounds) - 1
            step = _LISTS_AT_A_TIME if all(x.takes_several_lists for x, _ in places) else 1
            for start in range(0, count, step):
                stop = min(start + step, count)
                if scoring.failure is not None:
                    raise scoring.failure
                for each in columns:
                    each.fill(range(start, stop))
                scoring(STAGE, int(batch.line_bounds[stop] - batch.line_bounds[start]), 0)
    except BaseException as failure:
        scoring.failure = failure
        raise


class _Columns:
    """One model's columns of one batch."""

    def __init__(self, feature: ModelFeature, place: slice, batch: Batch, context: Context) -> None:
        self._feature, self._place, self._batch = feature, place, batch
        self._context = context._replace(progress=quiet)
        self._sources = batch.sources if "sources" in feature.needs(context.schema) else None
        if feature.options.top:
            self._costs = costs_of(batch, context.schema, feature.options.top_by, feature.label)

    def fill(self, numbers: range) -> None:
        """For the lists of these numbers."""
        batch, feature = self._batch, self._feature
        first, last = batch.texts.bounds[[numbers.start, numbers.stop]]
        texts = list(batch.texts.texts.part(first, last))
        scored = [self._scored(number) - first for number in numbers]
        lists = [
            Hypotheses([texts[i] for i in places.tolist()], self._source(number))
            for number, places in zip(numbers, scored, strict=True)
        ]
        # An infinite value leaves a hypothesis out of training and out of the choice, whatever the
        # sign of the weight. Any finite stand-in would be learnt from, and could win.
        values = np.full((len(texts), feature.width), -np.inf)
        values[np.concatenate(scored)] = np.concatenate(feature.values(lists, self._context))
        rows = slice(*batch.bounds[[numbers.start, numbers.stop]])
        batch.dense[rows, self._place] = values[batch.text_of[rows] - first]

    def _scored(self, number: int) -> Ints:
        """The numbers in the batch of those texts of a list that the model scores."""
        batch, top = self._batch, self._feature.options.top
        if not top:
            return np.arange(*batch.texts.bounds[number : number + 2])
        rows = slice(*batch.bounds[number : number + 2])
        return best_texts(batch.text_of[rows], self._costs[rows], top)

    def _source(self, number: int) -> str | None:
        if self._sources is None:
            return None
        return self._sources.texts[self._sources.bounds[number]].strip()
