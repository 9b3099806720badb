"""Directions in weight space, compared by the scores that they give within lists."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from .._support.arrays import Doubles, Flags, dot, ranges
from ..formats.schema import ORDER, TOTAL
from ..lists.container import Lists
from ..lists.magnitudes import without_outliers
from ..lists.shard import Shard
from ..objectives.listnet import moments
from ..solvers.newton import MOST_FOR_NEWTON, solve
from .base import starting_point
from .options import TunerOptions
from .refine import ridge_of

_TILT = 0.5
_EXPLAINED = 0.25  # of the variance; real lists show over 0.35, and eleven pooled runs about 0.1


def regression(lists: Lists, covariance: Doubles, with_target: Doubles, free: Flags) -> Doubles:
    """The dense weights that best predict a target, given its covariances with the features."""
    ridged = covariance * (1 + ridge_of(lists) * np.eye(len(free)))
    return solve(ridged * np.outer(free, free), with_target) * free


class UniformMoments:
    """Lists without their outliers, and the moments of a uniform choice from them."""

    def __init__(self, lists: Lists) -> None:
        zero, few = np.zeros(lists.size), lists.width <= MOST_FOR_NEWTON
        found = moments(lists, zero, covariance=few)
        variances = found.covariance.diagonal() if few else np.square(lists.spread * lists.scale)
        self.lists = without_outliers(lists, variances)
        if self.lists is not lists:
            found = moments(self.lists, zero, covariance=few)
        self.entropy, self.mean, self.covariance = found

    def times_covariance(self, weights: Doubles) -> Doubles:
        """The covariance of every feature with the scores under `weights`."""
        width = len(self.covariance)
        if not weights[width:].any():
            return np.append(self.covariance @ weights[:width], weights[width:])
        # It is the rate at which the features' means move as the weights leave 0.
        step: float = 0.05 / dot(weights, weights) ** 0.5
        return (moments(self.lists, step * weights).mean - self.mean) / step

    def variance(self, weights: Doubles) -> float:
        """That of the scores within lists."""
        return max(dot(weights, self.times_covariance(weights)), 0.0)

    def unit(self, weights: Doubles) -> Doubles:
        """Scaled to give scores of unit variance; 0 if they rank nothing."""
        variance = self.variance(weights)
        return weights * (variance**-0.5 if variance > 0 else 0.0)


def prior_weights(lists: Lists, options: TunerOptions) -> tuple[Doubles, str]:
    """What is known before tuning, and its name; the weights are 0 if nothing is."""
    given, free = starting_point(lists, options)
    weights, total = lists.from_raw(given), lists.column(TOTAL)
    weights[: lists.width] *= lists.spread > 0
    if weights.any():
        return weights, "the starting weights"
    if total is not None and free[total]:
        weights[total] = lists.expectations.total_sign
        return weights, "the decoder's total"
    order = lists.column(ORDER)
    if order is not None and free[order + 1]:
        weights[order + 1] = 1  # of -ln(rank)
    elif 0 < lists.width <= MOST_FOR_NEWTON and not lists.counts.disagreements:
        weights[: lists.width] = _explaining_order(lists.without_sparse(), free[: lists.width])
    return weights, "the lists' order"


def _explaining_order(lists: Lists, free: Flags) -> Doubles:
    """The regression of rank^-_TILT on the features; 0 unless they explain much of it.

    A decoder sorts by a weighted sum of its features. Shuffled or pooled lists show no such sum.
    """
    uniform, zero = UniformMoments(lists), np.zeros(lists.size)
    ranked = replace(uniform.lists, shards=uniform.lists.shards.apply(_ranked))
    once, twice = (moments(ranked, zero, tilt) for tilt in (_TILT, 2 * _TILT))
    variance = math.expm1(twice.log_mass + uniform.entropy - 2 * once.log_mass)
    covariances = (once.mean - uniform.mean) * free
    weights = regression(lists, uniform.covariance, covariances, free)
    return weights if dot(weights, covariances) > _EXPLAINED * variance > 0 else zero


def _ranked(shard: Shard) -> Shard:
    """With minus the logarithm of each row's rank as its gain."""
    gain, rows = np.zeros_like(shard.gain), ranges(shard.start, shard.stop)
    gain[rows] = -np.log1p(rows - np.repeat(shard.start, shard.stop - shard.start))
    return replace(shard, gain=gain)
