"""Twins of the kernels, by the same names. They work on all rows of a shard at once."""

from __future__ import annotations

import numpy as np

from .._kernels.block import PADDING
from .._support.arrays import Doubles, Floats, Ints, offsets_of, ranges
from ..lists.shard import Shard


class Table:
    """A shard's selected rows in double precision; `owner` gives each row's list."""

    def __init__(self, shard: Shard) -> None:
        self.rows = ranges(shard.start, shard.stop)
        self.starts = offsets_of(shard.stop - shard.start)[:-1]
        self.owner = np.repeat(np.arange(len(shard.ids)), shard.stop - shard.start)
        self.x = shard.dense[:, self.rows] * shard.scale[:, None]
        self.gain, self.stats = (
            shard.gain[self.rows].astype(float),
            shard.stats[:, self.rows].astype(float),
        )
        if shard.sparse is not None:
            sparse = np.zeros((shard.sparse.width, shard.rows + PADDING))
            sparse[shard.sparse.indices, shard.sparse.entry_rows()] = shard.sparse.values
            self.x = np.concatenate([self.x, sparse[:, self.rows]])

    @classmethod
    def of(cls, shard: Shard) -> Table:
        """Made once, and kept on the shard as its compiled `block` is."""
        if "table" not in vars(shard):
            vars(shard)["table"] = cls(shard)
        table: Table = vars(shard)["table"]
        return table

    def sums(self, values: Doubles) -> Doubles:
        """Along the last axis, from rows to lists."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def argmax(self, scores: Doubles) -> Ints:
        top = scores == np.maximum.reduceat(scores, self.starts)[self.owner]
        return np.minimum.reduceat(np.where(top, np.arange(len(scores)), len(scores)), self.starts)

    def softmax(self, scores: Doubles) -> tuple[Doubles, Doubles]:
        """The probabilities by row, and the log-sum-exp by list."""
        top = np.maximum.reduceat(scores, self.starts)
        mass = np.exp(scores - top[self.owner])
        total = self.sums(mass)
        return mass / total[self.owner], top + np.log(total)


def moments(
    shard: Shard, weights: Doubles, inverse_temperature: float = 0, covariance: bool = False
) -> Doubles:
    table = Table.of(shard)
    p, log_mass = table.softmax(weights @ table.x + inverse_temperature * table.gain)
    sums = [log_mass.sum(keepdims=True), table.x @ p]
    if covariance:
        dense = table.x[: len(shard.dense)]
        weighted = dense * p
        means = table.sums(weighted)
        sums.append(np.tril(weighted @ dense.T - means @ means.T).ravel())
    return np.concatenate(sums)


def cross_entropy(
    shard: Shard, weights: Doubles, inverse_temperature: float, score_range: float = 0
) -> Doubles:
    table = Table.of(shard)
    scores, target = weights @ table.x, table.softmax(inverse_temperature * table.gain)[0]
    stretch = np.ones(len(table.starts))
    if score_range:
        top, bottom = table.argmax(scores), table.argmax(-scores)
        span = scores[top] - scores[bottom]
        stretch = 2 * score_range / np.where(span > 0, span, np.inf)
        scores = (scores - scores[bottom][table.owner]) * stretch[table.owner]
    p, log_mass = table.softmax(scores)
    slopes = (p - target) * stretch[table.owner]
    if score_range:
        pull = table.sums(slopes * scores) / (2 * score_range)
        slopes[top] -= pull
        slopes[bottom] += pull
    return np.append(log_mass.sum() - target @ scores, table.x @ slopes)


def expected_stats(shard: Shard, weights: Doubles, sentence: bool = False) -> Doubles:
    table = Table.of(shard)
    p = table.softmax(weights @ table.x)[0]
    sums: Doubles = (table.gain[None] if sentence else table.stats) @ p
    return sums


def expected_gradient(
    shard: Shard, weights: Doubles, slopes: Doubles, sentence: bool = False
) -> Doubles:
    table = Table.of(shard)
    p = table.softmax(weights @ table.x)[0]
    values = slopes @ (table.gain[None] if sentence else table.stats)
    gradient: Doubles = table.x @ (p * (values - table.sums(p * values)[table.owner]))
    return gradient


def best_stats(shard: Shard, weights: Doubles | None) -> Floats:
    table = Table.of(shard)
    return shard.stats[
        :, table.rows[table.argmax(table.gain if weights is None else weights @ table.x)]
    ]


def single_feature_changes(shard: Shard, weights: Doubles, slopes: Doubles) -> Doubles:
    table = Table.of(shard)
    usual, sums = table.stats[:, table.argmax(weights @ table.x)], []
    for column in table.x[: len(shard.dense)]:
        for scores in (column, -column):
            changes = table.stats[:, table.argmax(scores)] - usual
            sums.append([*changes.sum(axis=1), np.square(slopes @ changes).sum()])
    return np.array(sums)


def variances(shard: Shard) -> Doubles:
    table = Table.of(shard)
    values = np.vstack([shard.dense[:, table.rows], table.gain])
    values -= values[:, table.starts][:, table.owner]
    sizes = shard.stop - shard.start
    variance: Doubles = np.maximum(
        0, table.sums(values**2) / sizes - (table.sums(values) / sizes) ** 2
    )
    return variance


class Descent:
    """SGD on lists padded to one size, a whole batch at a time, in single precision."""

    def __init__(
        self,
        shard: Shard,
        weights: Doubles,
        frozen: Ints,
        inverse_temperature: float,
        score_range: float = 0,
    ) -> None:
        table = Table.of(shard)
        places = table.owner, np.arange(len(table.owner)) - table.starts[table.owner]
        shape = len(table.starts), places[1].max() + 1
        # Padding repeats a list's first row, so that it leaves the range of the scores alone.
        rows = np.tile(table.starts[:, None], shape[1])
        rows[places] = np.arange(len(table.owner))
        self.x = np.ascontiguousarray(table.x.T, np.float32)[rows]
        self.real, self.target = np.zeros((2, *shape), np.float32)
        self.real[places], self.target[places] = (
            1,
            table.softmax(inverse_temperature * table.gain)[0],
        )
        self.w, self.frozen, self.start, self.score_range = (
            weights.astype(np.float32),
            frozen,
            weights[frozen],
            score_range,
        )

    def weights(self) -> Doubles:
        return self.w.astype(float)

    def run(self, batches: Ints, rates: Doubles, l2: float) -> None:
        each = np.arange(batches.shape[1])
        for batch, rate in zip(batches, rates.tolist(), strict=True):
            x = self.x[batch].reshape(-1, len(self.w))
            scores = (x @ self.w).reshape(len(batch), -1)
            scores -= scores.max(axis=1, keepdims=True)
            if self.score_range:
                span = -scores.min(axis=1, keepdims=True)
                stretch = 2 * self.score_range / np.where(span > 0, span, np.inf)
                scores *= stretch
            mass = np.exp(scores) * self.real[batch]
            slopes = mass / mass.sum(axis=1, keepdims=True) - self.target[batch]
            if self.score_range:
                slopes *= stretch
                pull = (slopes * scores).sum(axis=1) / (2 * self.score_range)
                slopes[each, scores.argmax(axis=1)] -= pull
                slopes[each, scores.argmin(axis=1)] += pull
            self.w = (self.w - rate / len(batch) * (slopes.ravel() @ x)) / (1 + rate * l2)
            if len(self.frozen):
                self.w[self.frozen] = self.start
