"""Minimum error rate training (Och, 2003) with Moses' search, for any metric."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.envelope import Direction, LineSearch, row_scores
from .._support.arrays import Doubles, Flags, dot
from .._support.parallel import each
from .._support.progress import Progress, quiet
from ..lists.container import Lists
from .base import Fit, Tuning, starting_point

_LEAST_GAIN = 0.01  # of the corpus metric, on a scale of 0 to 100


class Rules(NamedTuple):
    restarts: int = 20
    directions: int = 0  # random ones in each round
    axes: bool = True  # if not, a round is one random direction, and `directions` idle ones end it
    low: float | Doubles = 0.0  # the box from which restarts and directions are drawn
    high: float | Doubles = 1.0


class Line(NamedTuple):
    vector: Doubles
    direction: Direction


def tune(lists: Lists, options: Tuning, progress: Progress) -> Fit:
    restarts = Rules().restarts if options.restarts is None else options.restarts
    rules = Rules(restarts, options.directions or 0)
    start, free = starting_point(lists, options)
    weights, _ = optimise(lists, [start], free, rules, options.seed, progress)
    if not weights[~free].any() and not weights[lists.width :].any():
        weights = weights / (np.abs(weights).sum() or 1)
    steps = [f"MERT from the starting weights and {restarts} random points"]
    if len(lists.sparse_names):
        steps.append("the sparse features keep their starting weights: MERT cannot tune so many")
    return Fit(weights, steps)


def optimise(
    lists: Lists,
    starts: Sequence[Doubles],
    free: Flags,
    rules: Rules,
    seed: int,
    progress: Progress = quiet,
) -> tuple[Doubles, float]:
    """The best weights found from `starts` and from random points, and their corpus metric.

    Weights are on the features' own scale. Threads divide up the starting points.
    """
    climber = _Climber(lists, free[: lists.width], rules)
    count = len(starts) + rules.restarts

    def climb(number: int) -> tuple[Doubles, float]:
        random = np.random.default_rng([seed, number])
        if number < len(starts):
            point = starts[number]
        else:
            point = starts[0].copy()
            point[climber.columns] = climber.draw(random)[climber.columns]
        found = climber.climb(point, random)
        progress("MERT", 1, count)
        return found

    weights, value = max(each(climb, range(count), lists.threads), key=lambda found: found[1])
    return weights, lists.metric.sign * value


class _Climber:
    """What all starting points share. It is only read, so threads may share it too."""

    def __init__(self, lists: Lists, free: Flags, rules: Rules) -> None:
        self.lists, self.rules, self.columns = lists, rules, np.flatnonzero(free)
        row_bytes = 4 * (lists.metric.width + len(self.columns)) + 48 * lists.threads
        self.shard = lists.merged(row_bytes).scaled(np.ones(lists.width), lists.unit)
        self.table = np.ascontiguousarray(self.shard.stats.T)
        self.block = self.shard.block  # made once, before threads ask for it
        self.axes = each(self._axis, self.columns.tolist() * rules.axes, lists.threads)
        # Targets have no scale of 0 to 100; such a metric's spread within lists is about 5.
        self.least = _LEAST_GAIN * (lists.gain_spread / 5 if lists.metric.from_targets else 1)

    def _axis(self, column: int) -> Line:
        vector = np.zeros(self.lists.width)
        vector[column] = 1
        return Line(vector, Direction(self.shard, self.shard.dense[column]))

    def draw(self, random: np.random.Generator) -> Doubles:
        vector, low, high = np.zeros(self.lists.width), self.rules.low, self.rules.high
        vector[self.columns] = (low + (high - low) * random.random(len(vector)))[self.columns]
        return vector

    def _random_line(self, random: np.random.Generator) -> Line:
        vector = self.draw(random)
        slopes = row_scores(self.shard, np.pad(vector, (0, len(self.lists.sparse_names))))
        return Line(vector, Direction(self.shard, slopes))

    def _size(self, weights: Doubles) -> float:
        """About how much the scores of a list differ."""
        return dot(np.abs(weights[: self.lists.width]), self.lists.spread) or 1.0

    def climb(self, weights: Doubles, random: np.random.Generator) -> tuple[Doubles, float]:
        """Each round searches every line from the same point and takes the best move."""
        metric, rules = self.lists.metric, self.rules
        search = LineSearch(self.shard, self.table, metric.corpus_formula, metric.sign)
        scores = row_scores(self.shard, weights)
        value, idle = search.stand(scores), 0
        while idle < (1 if rules.axes else rules.directions):
            moves, size, before = [], self._size(weights), value
            for k in range(len(self.axes) + (rules.directions if rules.axes else 1)):
                line = self.axes[k] if k < len(self.axes) else self._random_line(random)
                promised, step = search.along(line.direction, size / self._size(line.vector))
                if promised > value:
                    moves.append((promised, step * line.vector))
            # Rounding can break a promise, so a move counts only once its scores bear it out.
            for _, move in sorted(moves, key=lambda found: -found[0]):
                moved = weights + np.pad(move, (0, len(weights) - len(move)))
                new_scores = row_scores(self.shard, moved)
                if (reached := search.stand(new_scores)) > value:
                    weights, scores, value = moved, new_scores, reached
                    break
                search.stand(scores)
            idle = 0 if value - before > self.least else idle + 1
        return weights, value
