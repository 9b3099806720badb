"""The default: ListNet, leaning toward the decoder, then refined for the corpus metric."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress
from ..lists.container import Lists
from ..objectives.listnet import ListNet
from ..solvers.lbfgs import lbfgs
from ..solvers.newton import newton
from ..solvers.problem import Penalty
from .base import Fit, starting_point
from .direction import UniformMoments, prior_weights
from .options import PenalisedOptions
from .refine import RIDGE, calibrate_temperature, frozen_part, refine

_TOLERANCE = 1e-3  # of the ListNet loss; only the direction is kept
_STEPS = 30
_MOST_DOUBT = 0.5  # below 1, so that even a few lists can outvote a decoder that is wrong
_LEAST_FROZEN = 0.1  # of their share in the starting weights, should ListNet want them reversed


def tune(lists: Lists, options: PenalisedOptions, progress: Progress) -> Fit:
    _, free = starting_point(lists, options)
    known, name = prior_weights(lists, options)
    fit = refine(
        lists, options, lambda part: _start(part, known[: part.size], free[: part.size]), progress
    )
    steps = ["ListNet", f"averaged with {name}"] if known.any() else ["ListNet"]
    return fit._replace(steps=[*steps, "temperature calibrated", *fit.steps])


def _start(lists: Lists, known: Doubles, free: Flags) -> Doubles:
    uniform = UniformMoments(lists)
    learnt, known = uniform.unit(_listnet(uniform, free | (known != 0))), uniform.unit(known)
    # The decoder counts as far as ListNet agrees with it, and for more where lists are few.
    agreement = max(dot(known, uniform.times_covariance(learnt)), 0)
    doubt = min((lists.width / len(lists)) ** 0.5, _MOST_DOUBT)
    weights = learnt + (agreement + doubt) * known
    frozen = frozen_part(lists, known, free)
    if frozen.any():
        factor = max(dot(frozen, weights) / dot(frozen, frozen), _LEAST_FROZEN)
        weights = np.where(free, weights, factor * frozen)
    return calibrate_temperature(lists, uniform.unit(weights), uniform.entropy)


def _listnet(uniform: UniformMoments, free: Flags) -> Doubles:
    """The dense weights for a target whose temperature is the metric's spread within lists."""
    lists, weights = uniform.lists.without_sparse(), np.zeros(len(free))
    width, free = lists.width, free[: lists.width]
    if not free.any():
        return weights
    loss = ListNet(lists, 1 / lists.gain_spread)
    if len(uniform.covariance):
        ridge = RIDGE * uniform.covariance.diagonal()
        first = uniform.regression(loss.target - uniform.mean[:width], free)  # Newton's step from 0
        weights[:width] = newton(loss.curved, first, Penalty(ridge, free), _TOLERANCE, _STEPS)
    else:
        penalty = Penalty(width / lists.counts.rows, free)
        weights[:width] = lbfgs(loss, np.zeros(width), penalty, _TOLERANCE / 100, _STEPS)
    return weights
