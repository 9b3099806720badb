"""Directions in weight space, compared by the scores that they give within lists."""

from __future__ import annotations

import numpy as np

from ..arrays import Doubles, dot
from ..formats.schema import TOTAL
from ..lists.container import Lists
from ..lists.magnitudes import without_outliers
from ..objectives.listnet import moments
from .base import Tuning, starting_point
from .listnet import MOST_FOR_NEWTON


class Flat:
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

    def unit(self, weights: Doubles) -> Doubles:
        """Scaled to give scores of unit variance; 0 if they rank nothing."""
        variance = dot(weights, self.times_covariance(weights))
        return weights * (variance**-0.5 if variance > 0 else 0.0)


def decoder_weights(lists: Lists, options: Tuning) -> tuple[Doubles, str]:
    """What is known before tuning, and its name: the starting weights, or else the total."""
    given, free = starting_point(lists, options)
    weights, total = lists.from_raw(given), lists.column(TOTAL)
    weights[: lists.width] *= lists.spread > 0
    if weights.any():
        return weights, "the starting weights"
    if total is not None and free[total]:
        weights[total] = lists.total_sign
    return weights, "the decoder's total"
