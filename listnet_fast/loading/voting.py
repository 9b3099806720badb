"""The features that stand in for a score where lists have none, and what votes are cast for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..checks.options import InputOptions
from ..checks.unused import refuse_unused
from ..features import AUTO, WITH_FEW_SCORES, WITHOUT_SCORES
from ..features.base import Feature
from ..features.feature_set import load_features
from ..formats.sample import Sample
from ..lists.preprocessing import FeatureSpec

FEW_SCORES = 1  # with no more, the text has to do most of the work


def with_stand_ins(features: Sequence[Feature], scores: int) -> list[Feature]:
    """The features, and those that make up for lists with only so many `scores`."""
    kinds = {feature.spec.kind for feature in features}
    wanted = list(WITHOUT_SCORES) if scores == 0 else []
    if AUTO in kinds and scores <= FEW_SCORES:
        wanted += WITH_FEW_SCORES
    return [*features, *load_features([FeatureSpec(x) for x in wanted if x not in kinds])]


def count_scores(sample: Sample, has_total: bool) -> int:
    """The different columns that vary within lists, and are more than a mark with two values."""
    firsts = np.repeat(sample.dense[sample.bounds[:-1]], np.diff(sample.bounds), axis=0)
    varies = (sample.dense != firsts).any(axis=0)
    lowest, highest = sample.dense.min(axis=0), sample.dense.max(axis=0)
    is_mark = ((sample.dense == lowest) | (sample.dense == highest)).all(axis=0)
    if has_total:
        is_mark[-1] = False
    columns = {column.tobytes() for column in sample.dense.T[varies & ~is_mark]}
    return len(columns) + len(sample.sparse_names)


def with_answer(features: Sequence[Feature], options: InputOptions) -> list[Feature]:
    """The features, with votes cast for the answers that `options.answer` finds."""
    if options.answer is None:
        return list(features)
    check_votes("--answer", features, options)
    (votes,) = load_features([FeatureSpec("votes", options={"answer": options.answer})])
    return [votes if feature.spec.kind == "votes" else feature for feature in features]


def check_votes(flag: str, features: Sequence[Feature], options: InputOptions) -> None:
    """Refuses a flag that gives answers, if no feature counts votes for them."""
    if not any(feature.spec.kind == "votes" for feature in features):
        cause = f"{flag} says what votes are for, so it needs --add votes or --select majority"
        refuse_unused(cause, options.allow_unused)
