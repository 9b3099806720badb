"""Why a model gains or loses: its features, the size of the lists, and the sentences."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._kernels.screen import first_highest
from .._support.arrays import Doubles, Flags, Floats, Ints
from .._support.progress import Progress
from .._support.texts import TextLists, Texts
from ..formats.batch import Batch
from ..formats.speech.output import ids_of
from ..loading.building import measure
from ..loading.inspection import Inspected
from ..pipelines.prepared import PreparedModel
from .removable import removable_features
from .rivals import need_targets, texts_of
from .scores import Score
from .significance import Difference, paired_bootstrap
from .verdict import Verdict

MOST_CHANGES = 250  # that are kept of the best, and again of the worst

_MOST_WEIGHTS = 8  # that are shown of one feature


class Importance(NamedTuple):
    """What the model loses if it cannot see a feature, its other weights staying as they are."""

    feature: str  # ends in "*" for the sparse features whose names start so
    weights: list[float]  # empty if there are many
    count: int  # type: ignore[assignment]  # of its weights
    without: float  # the corpus metric without it
    loss: Difference  # the whole model's gain over that

    def as_dict(self) -> dict[str, Any]:
        found = self.loss.as_dict()
        return {**self._asdict(), "loss": found.pop("gain"), **found}


class AtSize(NamedTuple):
    """The corpus metric if only the first `size` hypotheses of each list may be chosen."""

    size: int
    baseline: float
    rescored: float
    oracle: float
    gain: float


class Change(NamedTuple):
    """A list in which the model's choice is not the baseline's. Values are sentence-level."""

    id: str
    gain: float
    baseline_value: float
    rescored_value: float
    rank: int  # the place of the model's choice in its list, from 1
    baseline: str
    rescored: str
    references: list[str]
    source: str | None


class Explanation(NamedTuple):
    """The figures of a report, in the verdict's first metric.

    Args:
        importance: Of each feature that counts, the greatest first.
        sizes: For 1, 2, 4, ... hypotheses, up to the longest list.
        better: The number of changed lists whose sentence-level value improves.
        worse: The number in which it gets worse.
        equal: The number in which another text has the same value.
        changes: From the best to the worst; of many, only `MOST_CHANGES` at either end.
    """

    importance: list[Importance]
    sizes: list[AtSize]
    better: int
    worse: int
    equal: int
    changes: list[Change]

    def as_dict(self) -> dict[str, Any]:
        return {
            "importance": [each.as_dict() for each in self.importance],
            "sizes": [each._asdict() for each in self.sizes],
            "changes": {
                "better": self.better,
                "worse": self.worse,
                "equal": self.equal,
                "sentences": [each._asdict() for each in self.changes],
            },
        }


class _Part(NamedTuple):
    """What one batch shows, of the lists that count."""

    without: list[Floats]  # by feature: the (statistics, lists)
    by_size: Doubles  # (sizes, [baseline, rescored, oracle], statistics), summed over the lists
    gains: Doubles  # of all changes
    changes: list[Change]  # the best and the worst


def explain(
    model: PreparedModel, lists: Inspected, verdict: Verdict, counts: Flags, progress: Progress
) -> Explanation:
    """Reads the lists once more. `counts` marks those that the verdict is about."""
    metric, study = verdict.metric, _Study(model, lists, verdict, counts)
    without, gains, by_size = [], [], np.zeros((len(study.sizes), 3, metric.width))
    changes: list[Change] = []
    targets = need_targets([each.metric for each in verdict.by_metric])
    for part in model.scored(lists, study.part, progress, targets=targets):
        without.append(part.without)
        gains.append(part.gains)
        by_size += part.by_size
        changes += part.changes
        changes = [changes[i] for i in _extremes(np.array([x.gain for x in changes]))]

    importance = []
    for i, feature in enumerate(study.features):
        stats = np.concatenate([part[i] for part in without], axis=1)
        shown = feature.weights if len(feature.weights) <= _MOST_WEIGHTS else []
        loss = paired_bootstrap(metric, stats, verdict.chosen)
        value = Score.of(metric, stats).value
        importance.append(Importance(feature.name, shown, len(feature.weights), value, loss))
    importance.sort(key=lambda each: -each.loss.gain)

    sizes = []
    for size, sums in zip(study.sizes, by_size, strict=True):
        baseline, rescored, oracle = metric.corpora(sums.T).tolist()
        sizes.append(AtSize(size, baseline, rescored, oracle, metric.sign * (rescored - baseline)))
    signs = np.sign(np.concatenate(gains))
    better, worse, equal = (int(np.count_nonzero(signs == sign)) for sign in (1, -1, 0))
    return Explanation(importance, sizes, better, worse, equal, changes)


def _extremes(gains: Doubles) -> Ints:
    """The places of the greatest and the least gains, falling; the earlier first on a tie."""
    order = np.argsort(-gains, kind="stable")
    return np.delete(order, slice(MOST_CHANGES, max(len(order) - MOST_CHANGES, 0)))


class _Study:
    """What is the same for every batch. It is only read, so threads may share it."""

    def __init__(
        self, model: PreparedModel, lists: Inspected, verdict: Verdict, counts: Flags
    ) -> None:
        bound = model.bind(model.feature_set(lists))
        groups, source = bound.feature_set.groups, lists.source
        self.scorer, self.metric, self.baseline = bound.scorer, verdict.metric, verdict.baseline
        self.rule = verdict.baseline.rule and verdict.baseline.rule.bind(groups)
        self.counts, self.place = counts, np.cumsum(counts) - 1  # a list's among those that count
        self.ids = ids_of(source)
        longest = int(np.diff(source.line_bounds)[counts].max())
        self.sizes = [*(2**k for k in range((longest - 1).bit_length())), longest]
        self.features, self.feature_of = removable_features(model.model, groups)

    def part(self, batch: Batch, scores: Doubles) -> _Part:
        counts = self.counts[batch.first : batch.first + len(batch)]
        stats, columns = measure(batch, self.metric)
        values = self.metric.sentence(stats)[columns]
        ranks = batch.first_lines() - np.repeat(batch.line_bounds[:-1], np.diff(batch.bounds))
        by_baseline = self.rule(batch) if self.rule else np.zeros(len(scores))

        def rows(ranking: Doubles) -> Ints:
            return first_highest(ranking, batch.bounds)[counts]

        def chosen(ranking: Doubles) -> Floats:
            return stats[:, columns[rows(ranking)]]

        rankings = by_baseline, scores, self.metric.sign * values
        by_size = np.array(
            [
                [chosen(np.where(ranks < size, x, -np.inf)).sum(1, np.float64) for x in rankings]
                for size in self.sizes
            ]
        )
        positions = batch.first + np.flatnonzero(counts)
        baseline = np.ascontiguousarray(self.baseline.stats[:, self.place[positions]])
        if self.baseline.texts is None:
            before = texts_of(batch, rows(by_baseline))
        else:  # its choices do not depend on the size of our lists
            before = self.baseline.texts.take(positions)
            by_size[:, 0] = baseline.sum(axis=1, dtype=np.float64)
        picked = rows(scores)
        gains, changes = self._changes(
            batch, positions, before, self.metric.sentence(baseline), picked, values, ranks
        )
        return _Part([chosen(x) for x in self._scores_without(batch)], by_size, gains, changes)

    def _scores_without(self, batch: Batch) -> Iterator[Doubles]:
        """The scores with each feature in turn set to 0."""
        sparse = batch.sparse
        if sparse is not None:
            owners = np.array([self.feature_of.get(name, -1) for name in batch.names.texts()], int)
            owners = owners[sparse.indices]
        for number, feature in enumerate(self.features):
            if feature.columns is not None:
                values = batch.dense[:, feature.columns].copy()
                batch.dense[:, feature.columns] = 0
                scores = self.scorer(batch)
                batch.dense[:, feature.columns] = values
                yield scores
            elif sparse is not None:
                kept = np.where(owners == number, np.float32(0), sparse.values)
                yield self.scorer(replace(batch, sparse=sparse._replace(values=kept)))
            else:
                yield self.scorer(batch)

    def _changes(
        self,
        batch: Batch,
        positions: Ints,
        before: Texts,
        values_before: Doubles,
        rows: Ints,
        values: Doubles,
        ranks: Ints,
    ) -> tuple[Doubles, list[Change]]:
        """The gains of the changed lists, and the extreme ones. `values` and `ranks` are by row."""
        old, new = list(before), list(texts_of(batch, rows))
        gains = self.metric.sign * (values[rows] - values_before) + 0.0
        reworded = np.array([a.split() != b.split() for a, b in zip(old, new, strict=True)], bool)
        changed = np.flatnonzero(reworded | (gains != 0))
        changes = []
        for i in changed[np.sort(_extremes(gains[changed]))].tolist():
            number = int(positions[i]) - batch.first
            changes.append(
                Change(
                    id=self.ids[positions[i]],
                    gain=float(gains[i]),
                    baseline_value=float(values_before[i]),
                    rescored_value=float(values[rows[i]]),
                    rank=int(ranks[rows[i]]) + 1,
                    baseline=old[i],
                    rescored=new[i],
                    references=_of_list(batch.references, number),
                    source=next(iter(_of_list(batch.sources, number)), None),
                )
            )
        return gains[changed], changes


def _of_list(texts: TextLists | None, number: int) -> list[str]:
    return [] if texts is None else list(texts.part(number, number + 1).texts)
