"""From a good direction to the best weights for the corpus metric; docs/recipe.md explains it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress, quiet
from ..formats.schema import HIT_RATES
from ..lists.container import Lists
from ..lists.magnitudes import sparse_magnitudes
from ..objectives.expected import ExpectedMetric
from ..objectives.listnet import moments
from ..solvers.lbfgs import lbfgs
from ..solvers.newton import MOST_FOR_NEWTON, whitening
from ..solvers.problem import Penalty, reporting
from .base import starting_point
from .options import PenalisedOptions

PRIOR = 8.0  # the prior's precision, in units of the features' covariance in one list
# Added to correlations, so that collinear features get no huge opposite weights.
_RIDGE = 1e-3
_RIDGE_WITH_TERMS = 0.03  # sums over the same words are all much alike
_L2_BY_LIST = (128, 32, 8, 2, 0.5, 0.125, 0.03)  # the candidates, times the number of lists
_CURVATURE = 0.03  # roughly the objective's, per unit of score variance; it sets the first step
_STEPS = 20

_ENTROPY = 0.5  # the share of a uniform choice's entropy that is left at the start
_SHARPEST = 64.0  # lists with many equal scores never get there


def ridge_of(lists: Lists) -> float:
    return _RIDGE if lists.column(HIT_RATES) is None else _RIDGE_WITH_TERMS


def calibrate_temperature(lists: Lists, weights: Doubles, uniform: float) -> Doubles:
    """Scales weights that give scores of unit variance; `uniform` is the entropy at scale 0."""
    if not uniform > 0 or not weights.any():
        return weights
    low, high, factor = 0.0, math.inf, 2.5
    for _ in range(8):
        log_mass, mean, _ = moments(lists, factor * weights)
        share = (log_mass - factor * dot(weights, mean)) / uniform
        low, high = (factor, high) if share > _ENTROPY else (low, factor)
        # Entropy falls about exponentially with the factor.
        factor *= math.log(_ENTROPY) / math.log(min(max(share, 0.01), 0.9))
        if not low <= factor <= high:
            factor = math.sqrt(low * high)
        if abs(share - _ENTROPY) < 0.05 or factor > _SHARPEST:
            break
    return min(factor, _SHARPEST) * weights


class Stopping(NamedTuple):
    tolerance: float = 1e-3  # in spreads of the sentence-level metric
    patience: int = 3  # steps in a row that gain less than that


class Refiner:
    """Maximises the expected metric under a Gaussian prior around given weights.

    For a few dense features the prior bounds the variance of the change in scores, so it does not
    matter how they are scaled or mixed. Sparse features, and dense ones if there are many, have
    plain L2 on values of about unit size.
    """

    def __init__(self, lists: Lists, free: Flags, stopping: Stopping = Stopping()) -> None:
        self.stopping = stopping
        self.few = lists.width if lists.width <= MOST_FOR_NEWTON else 0
        self.free = free[: self.few]
        dense = np.ones(lists.width - self.few)
        magnitudes, shares = sparse_magnitudes(lists)
        self.units = free[self.few :] / np.append(dense, magnitudes)
        self.variances = np.append(dense, shares)

    def path(
        self, lists: Lists, centre: Doubles, strengths: Sequence[float], progress: Progress = quiet
    ) -> Iterator[Doubles]:
        """The optimum for each strength of L2, each search starting from the one before."""
        basis, metric = self._basis(lists, centre), ExpectedMetric(lists)
        rank = basis.shape[1]

        def weights_at(point: Doubles) -> Doubles:
            return centre + np.append(basis @ point[:rank], self.units * point[rank:])

        def objective(point: Doubles) -> tuple[float, Doubles]:
            loss, gradient = metric(weights_at(point))
            return loss, np.append(gradient[: self.few] @ basis, self.units * gradient[self.few :])

        watched = reporting(objective, progress, "refining", _STEPS)
        point = np.zeros(rank + len(self.units))
        for l2 in strengths:
            precision = np.full(len(point), l2)
            if self.units.any():
                precision[:rank] = PRIOR / len(lists)
            curvature = precision + _CURVATURE * np.append(np.ones(rank), self.variances)
            guess = 1 / np.where(curvature > 0, curvature, 1)
            penalty = Penalty(precision, np.ones(len(point), np.bool_))
            tolerance, patience = self.stopping
            point = lbfgs(watched, point, penalty, tolerance, _STEPS, guess.__mul__, patience)
            yield weights_at(point)

    def _basis(self, lists: Lists, centre: Doubles) -> Doubles:
        """Directions in which the scores change independently, each by one deviation."""
        if not self.free.any():
            return np.zeros((self.few, 0))
        lists = _as_far_as(lists, centre)
        covariance = moments(lists, centre[: lists.size], covariance=True).covariance
        covariance *= np.outer(self.free, self.free) * (1 + ridge_of(lists) * np.eye(self.few))
        return whitening(covariance) * self.free[:, None]


class Refinement:
    """Refines `start(lists)`, in which frozen weights are their given values times one factor.

    `start` sees the sparse features only if one of them has a starting weight.
    """

    def __init__(
        self,
        lists: Lists,
        options: PenalisedOptions,
        start: Callable[[Lists], Doubles],
        stopping: Stopping = Stopping(),
    ) -> None:
        self._given, free = starting_point(lists, options)
        self._start, self._refiner = start, Refiner(lists, free, stopping)
        self._label = lists.metric.label
        self.frozen = frozen_part(lists, lists.from_raw(self._given), free)
        if options.l2 is not None:
            self.strengths = [options.l2]
        elif self._refiner.units.any():
            self.strengths = [strength / len(lists) for strength in _L2_BY_LIST]
        else:
            self.strengths = [PRIOR / len(lists)]

    def path(
        self, lists: Lists, strengths: Sequence[float], progress: Progress = quiet
    ) -> Iterator[Doubles]:
        """The weights that each strength of L2 learns from these lists, or from some of them."""
        centre = self._start(_as_far_as(lists, self._given))
        centre = np.append(centre, np.zeros(lists.size - len(centre)))
        for weights in self._refiner.path(lists, centre, strengths, progress):
            if self.frozen.any():
                weights *= dot(self.frozen, self.frozen) / dot(self.frozen, weights)
            yield weights

    def step(self, l2: float) -> str:
        chosen = f", with L2 {l2:.2g} by cross-validation" if len(self.strengths) > 1 else ""
        return f"expected corpus {self._label}{chosen}"


def _as_far_as(lists: Lists, weights: Doubles) -> Lists:
    """The lists without their sparse features if those have no weight, which makes passes cheap."""
    return lists if weights[lists.width :].any() else lists.without_sparse()


def frozen_part(lists: Lists, weights: Doubles, free: Flags) -> Doubles:
    """The weights that may not move and do affect the ranking; the others are 0."""
    part = weights * ~free
    part[: lists.width] *= lists.spread > 0
    return part
