"""Minimum error rate training (Och, 2003) with Moses' search, for any metric."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.envelope import AT_ONCE, Directions, LineSearch, row_scores
from .._support.arrays import Doubles, Flags, Ints
from .._support.parallel import stream
from .._support.progress import Progress, quiet
from ..lists.container import Lists
from .base import Fit, starting_point
from .options import MertOptions

_LEAST_GAIN = 0.01  # of the corpus metric, on a scale of 0 to 100


class Lines(NamedTuple):
    """Those that are searched together."""

    vectors: Doubles  # (lines, dense columns)
    directions: Directions


class Smoothing(NamedTuple):
    """Cer, Jurafsky and Manning (2008): an interval is only as good as those around it.

    The value of interval j becomes the least, or the mean, of those from j - window to j + window.
    """

    window: int
    least: bool

    def smoothed(self, values: Doubles) -> Doubles:
        window = min(self.window, len(values))

        def around(items: Doubles, beyond: float) -> Doubles:
            padded = np.pad(items, window, constant_values=beyond)
            return np.lib.stride_tricks.sliding_window_view(padded, 2 * window + 1)

        if self.least:
            return np.asarray(around(values, np.inf).min(axis=1))
        return np.asarray(
            around(values, 0).sum(axis=1) / around(np.ones_like(values), 0).sum(axis=1)
        )


def tune(lists: Lists, options: MertOptions, progress: Progress) -> Fit:
    start, free = starting_point(lists, options)
    weights, _ = optimise(lists, [start], free, options, progress)
    if not weights[~free].any() and not weights[lists.width :].any():
        weights = weights / (np.abs(weights).sum() or 1)
    steps = [f"MERT from the starting weights and {options.restarts} random points"]
    if len(lists.sparse_names):
        steps.append("the sparse features keep their starting weights: MERT cannot tune so many")
    return Fit(weights, steps)


def optimise(
    lists: Lists,
    starts: Sequence[Doubles],
    free: Flags,
    options: MertOptions,
    progress: Progress = quiet,
    smoothing: Smoothing | None = None,
) -> tuple[Doubles, float]:
    """The best weights found from `starts` and from random points, and their corpus metric.

    Weights are on the features' own scale. Threads divide up the starting points. With
    `smoothing`, the metric is that of the last line search.
    """
    climber = _Climber(lists, free[: lists.width], options, smoothing)
    count = len(starts) + options.restarts

    def climb(number: int) -> tuple[Doubles, float]:
        random = np.random.default_rng([options.seed, number])
        if number < len(starts):
            point = starts[number]
        else:
            point = starts[0].copy()
            point[climber.columns] = climber.draw(random)[climber.columns]
        found = climber.climb(point, random)
        progress("MERT", 1, count)
        return found

    weights, value = max(stream(climb, range(count), lists.threads), key=lambda found: found[1])
    return weights, lists.metric.sign * value


class _Climber:
    """What all starting points share. It is only read, so threads may share it too."""

    def __init__(
        self, lists: Lists, free: Flags, options: MertOptions, smoothing: Smoothing | None = None
    ) -> None:
        self.smoothing = smoothing
        self.lists, self.options, self.columns = lists, options, np.flatnonzero(free)
        slopes = AT_ONCE * -(-len(self.columns) // AT_ONCE)
        # A thread keeps scores, their order, the changes of choice, and random lines' slopes.
        per_thread = 48 + 8 * AT_ONCE * bool(options.directions)
        row_bytes = 4 * (lists.metric.width + slopes) + per_thread * lists.threads
        self.shard = lists.merged(row_bytes).scaled(np.ones(lists.width), lists.unit)
        self.table = np.ascontiguousarray(self.shard.stats.T)
        self.block = self.shard.block  # made once, before threads ask for it
        starts = range(0, len(self.columns) if options.axes else 0, AT_ONCE)
        self.axes = [self._axes(self.columns[start : start + AT_ONCE]) for start in starts]
        # Targets have no scale of 0 to 100; such a metric's spread within lists is about 5.
        self.least = _LEAST_GAIN * (lists.gain_spread / 5 if lists.metric.from_targets else 1)

    def _axes(self, columns: Ints) -> Lines:
        vectors = np.zeros((len(columns), self.lists.width))
        vectors[np.arange(len(columns)), columns] = 1
        return Lines(vectors, Directions(self.shard, [self.shard.dense[f] for f in columns]))

    def draw(self, random: np.random.Generator) -> Doubles:
        vector, (low, high) = np.zeros(self.lists.width), self.options.box
        vector[self.columns] = (low + (high - low) * random.random(len(vector)))[self.columns]
        return vector

    def _lines(self, drawn: Sequence[Doubles]) -> Iterator[Lines]:
        """Those of one round: the axes, and then random ones."""
        yield from self.axes
        for start in range(0, len(drawn), AT_ONCE):
            vectors = np.array(drawn[start : start + AT_ONCE])
            padded = np.pad(vectors, [(0, 0), (0, len(self.lists.sparse_names))])
            slopes = [row_scores(self.shard, vector) for vector in padded]
            yield Lines(vectors, Directions(self.shard, slopes))

    def _sizes(self, vectors: Doubles) -> Doubles:
        """About how much the scores of a list differ under each vector of weights."""
        sizes = (np.abs(vectors[..., : self.lists.width]) * self.lists.spread).sum(axis=-1)
        return np.where(sizes, sizes, 1.0)

    def _moves(
        self, search: LineSearch, weights: Doubles, value: float, drawn: Sequence[Doubles]
    ) -> Iterator[Doubles]:
        """Each line's best move if it promises more than `value`, the most promising first.

        The first is nearly always taken, and is quicker to find alone.
        """
        size = self._sizes(weights)
        for floor in (value, None):
            moves: list[tuple[float, Doubles]] = []
            for vectors, directions in self._lines(drawn):
                found = search.along(directions, (size / self._sizes(vectors)).tolist(), floor)
                for vector, (promised, step) in zip(vectors, found, strict=True):
                    if promised > value:
                        moves.append((promised, step * vector))
                if floor is not None:
                    floor = found[-1][0]
            if not moves:
                return
            moves.sort(key=lambda move: -move[0])
            yield from (move for _, move in (moves[1:] if floor is None else moves[:1]))

    def _step(
        self, search: LineSearch, weights: Doubles, value: float, drawn: Sequence[Doubles]
    ) -> tuple[Doubles, float]:
        """Rounding can break a promise, so a move counts only once its scores bear it out."""
        for move in self._moves(search, weights, value, drawn):
            moved = weights.copy()
            moved[: len(move)] += move
            if (reached := search.stand(moved)) > value:
                return moved, reached
            search.stand(weights)
        return weights, value

    def _smoothed_move(
        self, search: LineSearch, weights: Doubles, drawn: Sequence[Doubles], smoothing: Smoothing
    ) -> tuple[float, Doubles]:
        """The highest smoothed value on any line, and the weights that have it."""
        size, best, moved = self._sizes(weights), -np.inf, weights.copy()
        for vectors, directions in self._lines(drawn):
            sizes = (size / self._sizes(vectors)).tolist()
            found = search.along(directions, sizes, smooth=smoothing.smoothed)
            for vector, (value, step) in zip(vectors, found, strict=True):
                if value > best:
                    best, moved[: len(vector)] = value, weights[: len(vector)] + step * vector
        return best, moved

    def climb(self, weights: Doubles, random: np.random.Generator) -> tuple[Doubles, float]:
        """Each round searches every line from the same point and takes the best move."""
        metric, options = self.lists.metric, self.options
        search = LineSearch(self.shard, self.table, metric.corpus_formula, metric.sign)
        value, idle = search.stand(weights), 0
        while idle < (1 if options.axes else options.directions):
            drawn = [self.draw(random) for _ in range(options.directions if options.axes else 1)]
            before = value
            if self.smoothing is None:
                weights, value = self._step(search, weights, value, drawn)
            elif (found := self._smoothed_move(search, weights, drawn, self.smoothing))[0] > value:
                value, weights = found
                search.stand(weights)
            idle = 0 if value - before > self.least else idle + 1
        return weights, value
