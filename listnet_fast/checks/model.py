"""Check 3: the model suits these lists.

Training records a profile of each feature from a sample of its lists. The same is measured on the
lists to be rescored, and the two may differ only as far as other text would explain.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import combinations

import numpy as np

from .._support.arrays import Doubles
from ..errors import InputError, printable
from ..formats.base import Source
from ..formats.sample import Sample
from ..formats.schema import TOTAL, Schema, columns_of
from ..lists.expectations import FeatureProfile

RANK = "@rank"

_OTHER_SCALE = 4  # times, besides what the number of lists leaves to chance
_ENOUGH_LISTS = 6
_STRONG = 0.5  # a correlation whose sign other text does not turn
_MOST_FOR_PARTNERS = 256  # columns


def column_names(schema: Schema) -> list[str]:
    names = columns_of(schema.groups)
    return [*names, TOTAL] if schema.has_total else names


class _Measures:
    """The columns of a sample's deep lists, and last their rank."""

    def __init__(self, sample: Sample, schema: Schema) -> None:
        self.names = column_names(schema)
        lines, there = sample.deep_lines()
        x = sample.dense[lines]  # (lists, depth, columns)
        ranks = np.broadcast_to(np.arange(x.shape[1])[:, None], (*x.shape[:2], 1))
        x = np.concatenate([x, ranks], axis=2)
        several = there[:, 1]
        self.counted = (there[:, :, None] & (np.abs(x) < 1e30))[several]
        self.x = np.where(self.counted, x[several], 0)
        count = np.maximum(self.counted.sum(axis=1), 1)
        below_first = np.where(
            self.counted, self.x - self.x[:, :1], 0
        )  # a constant gives exactly 0
        centred = below_first - self.counted * (below_first.sum(axis=1) / count)[:, None]
        self.spreads = np.sqrt(np.square(centred).sum(axis=1) / count)
        self.sizes = np.abs(self.x).sum(axis=1) / count
        self._unit = centred / np.where(self.spreads > 0, self.spreads * np.sqrt(count), 1)[:, None]

    def correlations(self, column: int) -> Doubles:
        """The mean correlation within lists of each column with this one."""
        varying = max(int(np.count_nonzero(self.spreads[:, column])), 1)
        sums: Doubles = np.einsum("ld,ldc->c", self._unit[:, :, column], self._unit)
        return sums / varying

    @cached_property
    def profiles(self) -> list[FeatureProfile]:
        """By column. All are measured at once, since there may be thousands."""
        positive, negative = (np.count_nonzero(x, axis=(0, 1)) for x in (self.x > 0, self.x < 0))
        values, varying = self.counted.sum(axis=(0, 1)), self.spreads > 0
        lists = varying.sum(axis=0)

        def mean_where_varying(by_list: Doubles) -> Doubles:
            means: Doubles = (by_list * varying).sum(axis=0) / np.maximum(lists, 1)
            return means

        spreads, sizes = (np.log(np.where(varying, x, 1)) for x in (self.spreads, self.sizes))
        spread, size = mean_where_varying(spreads), mean_where_varying(sizes)
        scatter = np.sqrt(mean_where_varying(np.square(spreads - spread)))
        varies = (self.x[:, 0] != self.x[:, 1]).sum(axis=0) / max(len(self.x), 1)
        present = (positive + negative) / np.maximum(values, 1)
        signs = np.sign(positive - negative) * (np.minimum(positive, negative) <= 0.02 * values)
        found = []
        for k in range(len(self.names)):
            found.append(FeatureProfile(present=_rounded(present[k]), sign=int(signs[k])))
            if lists[k]:
                found[k] = found[k]._replace(
                    spread=_rounded(math.exp(spread[k])),
                    size=_rounded(math.exp(size[k])),
                    scatter=_rounded(scatter[k]),
                    lists=int(lists[k]),
                    varies=_rounded(varies[k]),
                )
        return found

    def with_partner(self, column: int, profile: FeatureProfile) -> FeatureProfile:
        """A feature with values of both signs shows its direction only by its company."""
        if profile.sign or profile.lists < _ENOUGH_LISTS or len(self.names) > _MOST_FOR_PARTNERS:
            return profile
        correlations = self.correlations(column)
        correlations[column] = 0
        if TOTAL in self.names:  # other decoder weights would give another total
            correlations[self.names.index(TOTAL)] = 0
        if self.names[column] != TOTAL and len(self.names) > 2:  # and another order
            correlations[-1] = 0
        best = int(np.abs(correlations).argmax())
        if abs(correlations[best]) < _STRONG:
            return profile
        partner = [*self.names, RANK][best]
        return profile._replace(partner=partner, correlation=_rounded(correlations[best]))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def profiles_of(sample: Sample, schema: Schema) -> dict[str, FeatureProfile]:
    measures = _Measures(sample, schema)
    return {
        name: measures.with_partner(column, measures.profiles[column])
        for column, name in enumerate(measures.names)
    }


def check_profiles(expected: Mapping[str, FeatureProfile], sample: Sample, schema: Schema) -> None:
    """`expected` are the profiles of the columns that count in the model."""
    sparse, quarter = set(sample.sparse_names), len(sample.deep) // 4
    expected = {name: profile for name, profile in expected.items() if name not in sparse}
    if cause := _first_difference(expected, _Measures(sample, schema)):
        raise _refusal(cause)
    if quarter < 2 * _ENOUGH_LISTS:
        return
    # A scorer may have failed on one shard. A feature that was ever 0 may be so for a whole domain.
    steady = {name: profile for name, profile in expected.items() if profile.present == 1}
    for end, deep in (("first", sample.deep[:quarter]), ("last", sample.deep[-quarter:])):
        if cause := _first_difference(steady, _Measures(sample._replace(deep=deep), schema)):
            raise _refusal(f"in their {end} quarter, {cause}")


def _first_difference(expected: Mapping[str, FeatureProfile], measures: _Measures) -> str:
    columns = {name: column for column, name in enumerate([*measures.names, RANK])}
    lists, profiles = len(measures.x), {}
    if not lists:
        return ""
    for name, trained in expected.items():
        found = measures.profiles[columns[name]] if name in columns else FeatureProfile()
        if name in columns and trained.partner in columns:
            correlation = measures.correlations(columns[name])[columns[trained.partner]]
            found = found._replace(correlation=correlation)
        if difference := _difference(trained, found, lists, absent=name not in columns):
            return f"{printable(name)} {difference}"
        profiles[name] = found
    return _swap(expected, profiles)


def _swap(trained: Mapping[str, FeatureProfile], found: Mapping[str, FeatureProfile]) -> str:
    """Names two features that have both moved, each to where the other was in training."""
    moves = {
        name: _distance(trained[name], profile)
        for name, profile in found.items()
        if min(profile.lists, trained[name].lists) >= 2 * _ENOUGH_LISTS
    }
    moved = [x for x in moves if moves[x] > math.log(2) + _chance(trained[x], found[x])]
    for a, b in combinations(moved[:_MOST_FOR_PARTNERS], 2):
        crosswise = max(_distance(trained[a], found[b]), _distance(trained[b], found[a]))
        if 3 * crosswise < min(moves[a], moves[b]):
            return f"{printable(a)} and {printable(b)} seem swapped: each has the other's scale"
    return ""


def _distance(a: FeatureProfile, b: FeatureProfile) -> float:
    return max(abs(math.log(a.spread / b.spread)), abs(math.log(a.size / b.size)))


def _chance(trained: FeatureProfile, found: FeatureProfile) -> float:
    """How far the logarithm of a scale may move by the luck of the sampled lists."""
    scatter = max(trained.scatter, found.scatter, 0.7)  # few lists leave this itself in doubt
    deviations = 3 + 6 / min(found.lists, trained.lists)
    return deviations * scatter * math.sqrt(1 / found.lists + 1 / trained.lists)


def _difference(trained: FeatureProfile, found: FeatureProfile, lists: int, absent: bool) -> str:
    """How a feature differs in so many lists from what it was in training; empty if it does not."""
    if not found.lists:
        always = trained.present == 1 and trained.lists >= _ENOUGH_LISTS
        # The chance that it would be constant in all these lists.
        unlikely = (1 - min(trained.varies, 0.9)) ** min(lists, 2 * trained.lists) < 1e-6
        if (absent and always) or (unlikely and not found.present):
            return "is missing or always 0 here, which it was not in training"
        return "is constant within every list, which it was not in training" if unlikely else ""
    if not trained.lists:
        return ""
    if found.lists >= _ENOUGH_LISTS and trained.lists >= _ENOUGH_LISTS:
        if trained.sign * found.sign < 0:
            now = "positive" if found.sign > 0 else "negative"
            return f"is reversed: its values are {now} here, and were not in training"
        if (
            found.correlation * math.copysign(1, trained.correlation)
            < -_STRONG / 2 - found.lists**-0.5
        ):
            partner = printable(trained.partner)
            return f"or {partner} is reversed: they are related the other way than in training"
    # Another scale moves spread and size alike.
    spread, size = math.log(found.spread / trained.spread), math.log(found.size / trained.size)
    moved = min(abs(spread), size * math.copysign(1, spread))
    if moved > math.log(_OTHER_SCALE) + _chance(trained, found):
        return (
            f"is on another scale: its spread within lists is {found.spread:g} here, and was "
            f"{trained.spread:g} in training"
        )
    return ""


def constant_columns(sample: Sample, schema: Schema) -> list[str]:
    """Those that vary in none of the sampled lists, if these are enough to tell."""
    lines, there = sample.deep_lines()
    if np.count_nonzero(there[:, 1]) < _ENOUGH_LISTS:
        return []
    constant = (sample.dense[lines] == sample.dense[lines[:, :1]]).all(axis=(0, 1))
    return [
        name
        for name, is_constant in zip(column_names(schema), constant, strict=True)
        if is_constant
    ]


def check_some_feature_is_known(weights: Collection[str], source: Source) -> None:
    """All that can be asked of lists for a trained model that recorded no profiles."""
    # In a few lists even the features on every line may be sparse ones that are simply unseen.
    steady = [g.name for g in source.groups if g.required or len(source) >= 2 * _ENOUGH_LISTS]
    known = any(group.name in weights for group in source.schema.groups)
    if steady and not known and not all(name.startswith("@") for name in weights):
        raise _refusal(f"they have none of the model's features, but {printable(steady[0])}")


def check_names(
    weighted: Iterable[str], present: Collection[str], may_lack: Callable[[str], bool]
) -> None:
    """A weight must be that of a `present` feature, or of one that lists may lack."""
    alike = {_letters(name): name for name in present}
    for name in weighted:
        if name not in present and (not may_lack(name) or _letters(name) in alike):
            hint = (
                f"; they have {printable(alike[_letters(name)])}" if _letters(name) in alike else ""
            )
            raise _refusal(
                f"{printable(name)} has a weight, but is no feature of these lists{hint}"
            )


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _refusal(cause: str) -> InputError:
    return InputError(f"the model does not suit these lists: {cause}. --trust-model accepts them")
