"""The verdicts that `train` ends with."""

from __future__ import annotations

from .._support.progress import Progress
from ..formats.input import Input
from ..lists.container import Lists
from ..model.model import Model
from ..pipelines.prepared import PreparedModel
from ..pipelines.train import ReadOptions, model_of
from ..tuners.base import Fit, starting_point
from ..tuners.options import TunerOptions
from .cross_validation import cross_validate
from .evaluation import evaluate, like_training
from .options import VerdictOptions
from .verdict import Verdict


def held_out_verdicts(
    lists: Lists,
    reading: ReadOptions,
    tuner: TunerOptions,
    model: Model,
    folds: int | None,
    test: Input | None,
    options: VerdictOptions,
    progress: Progress,
) -> list[Verdict]:
    """One by cross-validation if there are `folds`, and one on the `test` lists if there are such.

    `lists` were read with `reading`, and `tuner` made `model` of them.
    """
    verdicts = []
    if folds is not None:
        allow_overlap = reading.input.allow_overlap
        verdicts.append(cross_validate(lists, tuner, folds, allow_overlap, progress, options))
    if test:
        start = None
        if tuner.init:
            start = model_of(lists, Fit(starting_point(lists, tuner)[0], ()), tuner)
        prepared = PreparedModel(model, reading.runtime, reading.input)
        scoring = like_training(reading.metric)
        verdicts.append(evaluate(prepared, test, scoring, progress, options, start=start))
    return verdicts
