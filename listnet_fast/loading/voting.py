"""The features that stand in for a score where lists have none, and what votes are cast for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..checks.options import InputOptions
from ..checks.unused import refuse_unused
from ..features import WITHOUT_SCORES
from ..features.base import Feature
from ..features.feature_set import load_features
from ..formats.sample import Sample
from ..lists.preprocessing import FeatureSpec


def with_stand_ins(features: Sequence[Feature], sample: Sample) -> list[Feature]:
    """The features and, if the lists have no score, those that need none."""
    kinds = {feature.spec.kind for feature in features}
    lacking = [] if _has_scores(sample) else [x for x in WITHOUT_SCORES if x not in kinds]
    return [*features, *load_features(list(map(FeatureSpec, lacking)))]


def _has_scores(sample: Sample) -> bool:
    """Whether a column varies within lists, and is more than a 0/1 mark such as a system's."""
    firsts = np.repeat(sample.dense[sample.bounds[:-1]], np.diff(sample.bounds), axis=0)
    varies = (sample.dense != firsts).any(axis=0)
    is_mark = ((sample.dense == 0) | (sample.dense == 1)).all(axis=0)
    return bool(len(sample.sparse_names) or (varies & ~is_mark).any())


def with_answer(features: Sequence[Feature], options: InputOptions) -> list[Feature]:
    """The features, with votes cast for the answers that `options.answer` finds."""
    if options.answer is None:
        return list(features)
    if not any(feature.spec.kind == "votes" for feature in features):
        cause = "--answer says what votes are for, so it needs --add votes or --select majority"
        refuse_unused(cause, options.allow_unused)
    (votes,) = load_features([FeatureSpec("votes", options={"answer": options.answer})])
    return [votes if feature.spec.kind == "votes" else feature for feature in features]
