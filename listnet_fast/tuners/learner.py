"""How the default learns: ListNet, leaning toward the decoder, then the corpus metric."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress
from ..formats.schema import HIT_RATES
from ..lists.container import Lists
from ..objectives.expected import ExpectedMetric
from ..objectives.listnet import ListNet
from ..solvers.lbfgs import lbfgs
from ..solvers.newton import MOST_FOR_NEWTON, newton
from ..solvers.problem import Penalty
from .base import starting_point
from .direction import UniformMoments, prior_weights, regression
from .folds import Folds
from .options import PenalisedOptions
from .refine import Refinement, Stopping, calibrate_temperature, frozen_part, ridge_of
from .validation import Trial, best_trial

_TOLERANCE = 1e-3  # of the ListNet loss; only the direction is kept
_STEPS = 30
_EARLY = Stopping(3e-3, 1)  # more steps would only fit each fold's noise
_MOST_DOUBT = 0.5  # below 1, so that even a few lists can outvote a decoder that is wrong
_LEAST_FROZEN = 0.1  # of their share in the starting weights, should ListNet want them reversed


class Learner:
    """Learns weights from some lists, or from any part of them."""

    def __init__(self, lists: Lists, options: PenalisedOptions) -> None:
        self.lists, self.options = lists, options
        _, free = starting_point(lists, options)
        self.known, self._known_name = prior_weights(lists, options)
        self._refinement = Refinement(
            lists,
            options,
            lambda part: _start(part, self.known[: part.size], free[: part.size]),
            _EARLY,
        )
        self.strengths, self.path = self._refinement.strengths, self._refinement.path

    def trial(self, folds: Folds, progress: Progress) -> Trial:
        strengths = self.strengths
        return best_trial(folds, lambda part: self.path(part, strengths), strengths, progress)

    def scaled_like(self, origin: Doubles, learnt: Sequence[Doubles]) -> list[Doubles]:
        """`origin` for each of the learnt weights, scaled so that its scores spread as much."""
        if self._refinement.frozen.any():  # which fix both scales
            return [origin] * len(learnt)
        uniform = UniformMoments(self.lists)
        unit = uniform.unit(origin)
        return [unit * uniform.variance(weights) ** 0.5 for weights in learnt]

    def steps(self, l2: float) -> list[str]:
        averaged = [f"averaged with {self._known_name}"] if self.known.any() else []
        first = "ListNet, on shares of the corpus" if _targets_corpus(self.lists) else "ListNet"
        return [first, *averaged, "temperature calibrated", self._refinement.step(l2)]


def _start(lists: Lists, known: Doubles, free: Flags) -> Doubles:
    uniform = UniformMoments(lists)
    learnt, known = uniform.unit(_listnet(uniform, free | (known != 0))), uniform.unit(known)
    # The decoder counts as far as ListNet agrees with it, and for more where lists are few.
    agreement = max(dot(known, uniform.times_covariance(learnt)), 0)
    doubt = min((np.count_nonzero(free[: lists.width]) / len(lists)) ** 0.5, _MOST_DOUBT)
    weights = learnt + (agreement + doubt) * known
    frozen = frozen_part(lists, known, free)
    if frozen.any():
        factor = max(dot(frozen, weights) / dot(frozen, frozen), _LEAST_FROZEN)
        weights = np.where(free, weights, factor * frozen)
    return calibrate_temperature(lists, uniform.unit(weights), uniform.entropy)


def _targets_corpus(lists: Lists) -> bool:
    """Whether features are sums over words, and could learn a sentence metric's taste in length."""
    has_terms = lists.column(HIT_RATES) is not None
    return has_terms and not lists.metric.from_targets and lists.width <= MOST_FOR_NEWTON


def _listnet(uniform: UniformMoments, free: Flags) -> Doubles:
    """The dense weights for a target whose temperature is the metric's spread within lists."""
    lists, weights = uniform.lists.without_sparse(), np.zeros(len(free))
    width, free = lists.width, free[: lists.width]
    if not free.any():
        return weights
    if _targets_corpus(lists):
        # At a high temperature ListNet is least squares, and the covariances of the features with
        # each hypothesis' share of the corpus metric are that metric's gradient at 0.
        _, gradient = ExpectedMetric(lists)(weights[:width])
        weights[:width] = regression(lists, uniform.covariance, -gradient, free)
        return weights
    loss = ListNet(lists, 1 / lists.gain_spread)
    if len(uniform.covariance):
        ridge = ridge_of(lists) * uniform.covariance.diagonal()
        # Newton's step from 0.
        first = regression(lists, uniform.covariance, loss.target - uniform.mean[:width], free)
        weights[:width] = newton(loss.curved, first, Penalty(ridge, free), _TOLERANCE, _STEPS)
    else:
        penalty = Penalty(width / lists.counts.rows, free)
        weights[:width] = lbfgs(loss, np.zeros(width), penalty, _TOLERANCE / 10, _STEPS, patience=1)
    return weights
