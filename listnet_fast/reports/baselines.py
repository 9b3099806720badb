"""The simple rules that a model has to beat: the first hypothesis, or one of the input's scores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats
from .._support.parallel import each
from .._support.progress import quiet
from .._support.texts import Texts
from ..checks.unused import listed
from ..errors import InputError, printable
from ..executors.threads import MemoryShards
from ..features.feature_set import FeatureSet
from ..formats.base import BATCH_BYTES, Source
from ..formats.schema import SYSTEM, TOTAL, ColumnGroup, columns_of, feature_name
from ..lists.container import Lists
from ..lists.expectations import Expectations
from ..lists.preprocessing import Preprocessing
from ..loading.assembly import assemble
from ..loading.building import Job, build_shard
from ..metrics.base import Metric
from ..model.model import Model
from ..scorers.linear import BatchScorer, Scorer, WeightTable
from ..tuners.base import weight_places
from ..tuners.rules import FIRST, is_given, rule_name, strongest_rule
from .scores import Score

_SEARCHED_BATCHES = 16  # of larger input, so many are searched for a strong feature


class ByColumn(NamedTuple):
    """The rule that takes the highest value of a dense column or sparse feature, or the lowest."""

    column: str
    sign: int = 1

    @property
    def name(self) -> str:
        return printable(rule_name(self.column, self.sign))

    def bind(self, groups: Sequence[ColumnGroup]) -> BatchScorer:
        """Its scores of batches that have these dense columns."""
        weights: dict[str, float | list[float]] = {self.column: float(self.sign)}
        for group in groups:
            if self.column in group.columns:
                weights = {group.name: [self.sign * float(x == self.column) for x in group.columns]}
        return Scorer().bind(WeightTable(weights), groups)

    def stats(self, lists: Lists) -> Floats:
        """The (statistics, lists) of its choices."""
        weights = np.zeros(lists.size)
        weights[weight_places(lists, [self.column])[self.column]] = self.sign
        return lists.best_stats(lists.from_raw(weights))


class Baseline(NamedTuple):
    """What a model is tested against.

    Args:
        name: As a sentence would have it, such as "the highest total".
        stats: The (statistics, lists) of its choices.
        rule: How it chooses, if that is by one feature.
        texts: Its choices, if it is another model or a file.
        is_strongest: Whether it was found as the strongest simple rule, and not named by the user.
    """

    name: str
    stats: Floats
    rule: ByColumn | None = None
    texts: Texts | None = None
    is_strongest: bool = False

    @property
    def is_first(self) -> bool:
        return self.name == FIRST

    def description(self) -> str:
        return f"{self.name} (the strongest simple rule)" if self.is_strongest else self.name


def strongest(metric: Metric, candidates: Sequence[Baseline]) -> Baseline:
    """The one with the best corpus metric; the earliest on a tie."""
    return max(candidates, key=lambda x: metric.sign * Score.of(metric, x.stats).value)


def strongest_simple(metric: Metric, first: Baseline, others: Sequence[Baseline]) -> Baseline:
    """The first hypothesis wins a tie, except with a system, whose name says more."""
    systems = [x for x in others if x.rule and x.rule.column.startswith(SYSTEM)]
    return strongest(metric, [*systems, first, *others])._replace(is_strongest=True)


def rules_of_lists(lists: Lists) -> list[ByColumn]:
    """The total, and the strongest rule among the input's own scores if it is by a column."""
    rules = []
    if lists.column(TOTAL) is not None:
        rules.append(ByColumn(TOTAL, lists.expectations.total_sign))
    if lists.gain_spread and (rule := strongest_rule(lists)).column:
        rules.append(ByColumn(rule.column, rule.sign))
    return rules


def rules_of_source(source: Source, metric: Metric, threads: int) -> list[ByColumn]:
    """The same for lists that are streamed, from batches spread over all of them."""
    parts = source.split(BATCH_BYTES)
    parts = parts[:: -(-len(parts) // _SEARCHED_BATCHES)]
    job = Job(parts, FeatureSet([], source.schema), metric)
    batches = job.reader(quiet)
    shards, reports = zip(
        *each(lambda part: build_shard(batches(part), metric), parts, threads), strict=True
    )
    kept, sign = MemoryShards(shards, threads), source.schema.total_sign
    lists = assemble(kept, reports, job.feature_set.groups, metric, Preprocessing(), threads, True)
    rules = rules_of_lists(replace(lists, expectations=Expectations(total_sign=sign)))
    # Even a total that no model may use, such as that of pooled runs, is a rule.
    return [ByColumn(TOTAL, sign), *rules] if source.has_total else rules


def rules_of_model(model: Model) -> list[ByColumn]:
    """The strongest rule of its tuning set, and the model itself if it has only one weight.

    Both are known without the held-out references, so they need not prove that they are no luck.
    """
    rules, recorded = [], model.training.get("rule")
    if isinstance(recorded, dict) and recorded.get("column"):
        rules.append(ByColumn(str(recorded["column"]), -1 if recorded.get("sign") == -1 else 1))
    weighted = (
        ByColumn(column, int(np.sign(weight)))
        for name, value in model.weights.items()
        for column, weight in zip(
            ColumnGroup(name, np.size(value)).columns, np.ravel(value), strict=True
        )
        if weight
    )
    if len(alone := list(islice(weighted, 2))) == 1:
        rules += alone
    return [rule for rule in rules if is_given(rule.column)]


def rules_by_feature(
    name: str, groups: Sequence[ColumnGroup], sparse_names: Iterable[str]
) -> list[ByColumn]:
    """Both directions of the feature that --baseline names, since it may be a cost."""
    name = feature_name(name)
    known = [*columns_of(groups), *sparse_names]
    for spelling in (name, SYSTEM + name, "@" + name):
        if spelling in known:
            signs = (1,) if spelling.startswith(SYSTEM) else (1, -1)
            return [ByColumn(spelling, sign) for sign in signs]
    for group in groups:
        if group.name == name:
            raise InputError(
                f"--baseline feature:{name} has {group.width} values; "
                f"name one of {listed(group.columns)}"
            )
    offered = f"; they have {listed(known)}" if known else ""
    raise InputError(f"--baseline feature:{name}: the lists have no such feature{offered}")
