"""The ListNet loss: the cross-entropy between softmax(gain / temperature) and softmax(scores)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._kernels import descent, passes
from .._support.arrays import Doubles, dot
from ..lists.container import Lists


class Moments(NamedTuple):
    """Means over lists under a softmax: of its log-sum-exp, the features, and their covariance."""

    log_mass: float
    mean: Doubles
    covariance: Doubles  # of the dense features; empty unless asked for


def moments(
    lists: Lists, weights: Doubles, inverse_temperature: float = 0, covariance: bool = False
) -> Moments:
    """The moments under softmax(weights . x + inverse_temperature * gain)."""
    means = lists.sum(passes.moments, weights, inverse_temperature, covariance) / len(lists)
    lower = means[1 + lists.size :].reshape((lists.width if covariance else 0,) * 2)
    return Moments(float(means[0]), means[1 : 1 + lists.size], lower + np.tril(lower, -1).T)


class ListNet:
    """The loss is log-sum-exp(w . x) - w . E[x], with E taken under the target, so it is convex."""

    def __init__(self, lists: Lists, inverse_temperature: float) -> None:
        self.lists = lists
        self.target = moments(lists, np.zeros(lists.size), inverse_temperature).mean

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        log_mass, mean, _ = moments(self.lists, weights)
        return log_mass - dot(weights, self.target), mean - self.target

    def curved(self, weights: Doubles) -> tuple[float, Doubles, Doubles]:
        """The loss, its gradient and its Hessian in the dense weights, from one pass."""
        log_mass, mean, covariance = moments(self.lists, weights, covariance=True)
        return log_mass - dot(weights, self.target), mean - self.target, covariance


class ScoreNormalised:
    """The loss after each list's scores are mapped to ±`score_range`; it is not convex."""

    def __init__(self, lists: Lists, inverse_temperature: float, score_range: float) -> None:
        self.lists, self.inverse_temperature, self.score_range = (
            lists,
            inverse_temperature,
            score_range,
        )

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        means = self.lists.sum(
            descent.cross_entropy, weights, self.inverse_temperature, self.score_range
        ) / len(self.lists)
        return float(means[0]), means[1:]
