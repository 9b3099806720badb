"""A model's features, in the groups that a report takes away one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..features import PREFIXES
from ..features.length import PER_TOKEN
from ..formats.schema import FEW_SPARSE, ColumnGroup, places
from ..model.model import Model

_OTHER_SPARSE = "other sparse features"


class Removable(NamedTuple):
    """What is taken away at one time: dense columns, or sparse features."""

    name: str
    weights: list[float]
    columns: slice | None = None


def removable_features(
    model: Model, groups: Sequence[ColumnGroup]
) -> tuple[list[Removable], dict[str, int]]:
    """The features that count, and for each sparse name the number of the one it belongs to."""
    dense, inputs = places(groups), {group.name for group in model.scorer.inputs}
    features: list[Removable] = []
    sparse: dict[str, float] = {}
    for name, value in model.weights.items():
        weights = value if isinstance(value, list) else [value]
        if name in inputs or any(weights):
            if name in dense:
                features.append(Removable(name, weights, dense[name]))
            else:
                sparse[name] = weights[0]
    numbers: dict[str, int] = {}
    feature_of = {}
    for name, family in zip(sparse, _families(list(sparse)), strict=True):
        if family not in numbers:
            numbers[family] = len(features)
            features.append(Removable(family, []))
        feature_of[name] = numbers[family]
        features[numbers[family]].weights.append(sparse[name])
    return features, feature_of


def _families(names: list[str]) -> list[str]:
    """Computed sparse features go by their kind. The input's stand alone if they are few, and
    otherwise go by what precedes their first "_", as Moses names them."""
    kinds = tuple(set(PREFIXES.values()) - {PER_TOKEN})
    family = {name: name for name in names if not name.startswith(kinds)}
    if len(family) > FEW_SPARSE:
        family = {x: x.partition("_")[0] + "_*" if "_" in x else _OTHER_SPARSE for x in family}
    if len(set(family.values())) > FEW_SPARSE:
        family = dict.fromkeys(family, _OTHER_SPARSE)
    return [family.get(x) or next(k + "*" for k in kinds if x.startswith(k)) for x in names]
