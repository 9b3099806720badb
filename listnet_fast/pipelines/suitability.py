"""Applies checks 3 and 4 to a model and the lists that it is to score."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from ..checks.model import (
    check_names,
    check_profiles,
    check_some_feature_is_known,
    constant_columns,
)
from ..checks.options import InputOptions
from ..checks.unused import listed, refuse_unused
from ..errors import note
from ..features import PREFIXES
from ..features.feature_set import FeatureSet
from ..features.length import PER_TOKEN
from ..formats.schema import TOTAL, UNLABELLED, ColumnGroup
from ..formats.text.dense import MAX_DENSE
from ..loading.inspection import Inspected
from ..model.model import Model


def check_lists(model: Model, lists: Inspected, options: InputOptions) -> None:
    source, sample = lists.source, lists.sample
    for group in source.given_groups:
        if not _knows(model, group.name):
            cause = f"the model has no weight for --feature {group.name}"
            refuse_unused(cause, options.allow_unused)
    counting = _input_columns(model)
    if model.expectations is not None and not options.trust_model:
        profiles = model.expectations.features
        expected = {name: profiles[name] for name in counting if name in profiles}
        check_profiles(expected, sample, source.schema)
    elif model.is_trained and not options.trust_model:
        check_some_feature_is_known(model.weights, source)
    unweighted = [group.name for group in source.groups if not _knows(model, group.name)]
    if counting and unweighted and unweighted != [UNLABELLED]:
        note(f"the model has no weight for {listed(unweighted)}")
    if constant := [name for name in constant_columns(sample, source.schema) if name in counting]:
        note(f"these features are constant within the sampled lists: {listed(constant)}")


def _knows(model: Model, name: str) -> bool:
    return name in model.weights or PER_TOKEN + name in model.weights


def _input_columns(model: Model) -> dict[str, None]:
    """The names of the input's dense columns that count in the score, in the model's order."""
    inputs = {group.name for group in model.scorer.inputs}
    columns: dict[str, None] = {}
    for name, value in islice(model.weights.items(), MAX_DENSE):  # dense ones come first
        weights = value if isinstance(value, list) else [value]
        group = ColumnGroup(name.removeprefix(PER_TOKEN), len(weights))
        if not group.name.startswith("@") or group.name in (TOTAL, UNLABELLED):
            pairs = zip(group.columns, weights, strict=True)
            columns |= {column: None for column, weight in pairs if weight or name in inputs}
    return columns


def check_weights(
    model: Model, feature_set: FeatureSet, sparse: Iterable[str], may_lack: Callable[[str], bool]
) -> None:
    """Refuses a weight that matches nothing, as after a slip in a model written by hand.

    A trained model says which features it requires, and its others are sparse or built in.
    """
    terms = tuple(prefix for prefix in PREFIXES.values() if prefix != PER_TOKEN)
    is_trained = model.is_trained
    weighted = (
        name
        for name, value in model.weights.items()
        if (not is_trained or name.startswith("@"))
        and not name.startswith(terms)
        and name != TOTAL
        and np.any(value)
    )
    present = {*(group.name for group in feature_set.groups), *sparse}
    check_names(weighted, present, lambda name: not name.startswith("@") and may_lack(name))
