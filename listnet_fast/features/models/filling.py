"""Fills a batch's columns from all the models, list by list."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from ..._support.progress import Progress, quiet
from ...formats.base import Source
from ...formats.batch import Batch
from ..base import Context, Feature
from .base import ModelFeature
from .top import best_texts, costs_of

STAGE = "scoring"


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
            for number, lines in enumerate(np.diff(batch.line_bounds).tolist()):
                if scoring.failure is not None:
                    raise scoring.failure
                for each in columns:
                    each.fill(number)
                scoring(STAGE, lines, 0)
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

    def fill(self, number: int) -> None:
        batch, feature = self._batch, self._feature
        rows = slice(*batch.bounds[number : number + 2])
        texts = list(batch.texts.part(number, number + 1).texts)
        text_of = batch.text_of[rows] - batch.texts.bounds[number]
        scored = np.arange(len(texts))
        if feature.options.top:
            scored = best_texts(text_of, self._costs[rows], feature.options.top)
        source = None
        if self._sources is not None:
            source = self._sources.texts[self._sources.bounds[number]].strip()
        # An infinite value leaves a hypothesis out of training and out of the choice, whatever the
        # sign of the weight. Any finite stand-in would be learnt from, and could win.
        values = np.full((len(texts), feature.width), -np.inf)
        values[scored] = feature.values([texts[i] for i in scored], source, self._context)
        batch.dense[rows, self._place] = values[text_of]
