"""ListNet as published, solved exactly or by stochastic gradient descent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._kernels.descent import Descent
from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress
from ..lists.container import Lists
from ..lists.shard import Shard
from ..objectives.listnet import ListNet, ScoreNormalised, moments
from ..solvers.lbfgs import lbfgs
from ..solvers.newton import MOST_FOR_NEWTON, newton
from ..solvers.problem import Penalty
from ..solvers.sgd import schedule
from . import recipe
from .base import Fit, starting_point
from .options import ListNetOptions
from .validation import with_chosen_l2

_VALUES_PER_STRETCH = 200_000_000  # about a tenth of a second of SGD


class _Settings(NamedTuple):
    """The options, with the defaults that depend on each other and on the lists filled in."""

    solver: str
    normalize: str
    temperature: float
    range: float
    batches: int
    batch_size: int
    l2: float


def tune(lists: Lists, options: ListNetOptions, progress: Progress) -> Fit:
    if options.is_default:
        return recipe.tune(lists, options, progress)
    if options.l2 is None and len(lists.sparse_names) and not options.preset:
        return with_chosen_l2(tune, lists, options, progress)
    settings = _complete(lists, options)
    if settings.normalize == "features":
        lists = lists.scaled(2 * settings.range / np.where(lists.extent > 0, lists.extent, 1))
    inverse_temperature = 1 / settings.temperature
    score_range = settings.range if settings.normalize == "scores" else 0.0
    raw, free = starting_point(lists, options)
    weights, penalty = lists.from_raw(raw), Penalty(settings.l2, free)
    if score_range and not weights.any():  # equal scores have no range to normalise
        weights = -ListNet(lists, inverse_temperature)(weights)[1] * free
        weights /= dot(weights, weights) ** 0.5 or 1
    if settings.solver == "sgd":
        weights = _descend(lists, options, settings, weights, free, score_range, progress)
        how = f"SGD, {settings.batches:,} batches of {settings.batch_size}"
    elif score_range:
        weights = lbfgs(ScoreNormalised(lists, inverse_temperature, score_range), weights, penalty)
        how = "L-BFGS"
    else:
        weights = _exact(ListNet(lists, inverse_temperature), weights, penalty)
        how = "its exact optimum"
    step = f"ListNet at temperature {settings.temperature:.3g}"
    if settings.normalize != "spread":
        step += f", {settings.normalize} normalised to ±{settings.range:g}"
    return Fit(lists.to_raw(weights), [f"{step}, by {how}"])


def _exact(objective: ListNet, weights: Doubles, penalty: Penalty) -> Doubles:
    """The optimum of the convex loss."""
    if objective.lists.size == objective.lists.width <= MOST_FOR_NEWTON:
        return newton(objective.curved, weights, penalty)
    return lbfgs(objective, weights, penalty)


def _complete(lists: Lists, options: ListNetOptions) -> _Settings:
    paper = options.preset == "paper"
    stochastic = paper or bool(options.batches or options.batch_size or options.rate)
    solver = options.solver or ("sgd" if stochastic else "exact")
    normalize = options.normalize or ("features" if paper or options.range else "spread")
    return _Settings(
        solver=solver,
        normalize=normalize,
        temperature=options.temperature
        or (lists.gain_spread if lists.metric.from_targets else 1.0),
        range=options.range or 1.0,
        batches=options.batches or 100_000,
        batch_size=options.batch_size or 10,
        l2=options.l2 or 0.0,
    )


def _descend(
    lists: Lists,
    options: ListNetOptions,
    settings: _Settings,
    weights: Doubles,
    free: Flags,
    score_range: float,
    progress: Progress,
) -> Doubles:
    shard = lists.merged(2 * (lists.width + 2))  # SGD keeps a copy in 16 bits
    state = lists.shards.implementation(Descent)(
        shard, weights, np.flatnonzero(~free), 1 / settings.temperature, score_range
    )
    rate = options.rate or _safe_rate(lists, weights, free, score_range)
    values = shard.dense.size + (len(shard.sparse.values) if shard.sparse else 0)
    most = _VALUES_PER_STRETCH * len(lists) // (values * settings.batch_size)
    seen = 0
    for batches, rates in schedule(
        len(lists), settings.batches, settings.batch_size, rate, options.seed, most
    ):
        state.run(batches, rates, settings.l2)
        seen += batches.size
        progress("SGD", len(batches), settings.batches)
        if options.watch:
            options.watch(seen, lists.to_raw(state.weights()))
    return state.weights()


def _safe_rate(lists: Lists, weights: Doubles, free: Flags, score_range: float) -> float:
    """One over the loss' curvature, summed over all directions, where all scores are equal."""
    curvature = float((np.square(lists.spread * lists.scale) * free[: lists.width]).sum())
    curvature += sum(lists.map(_sparse_squares)) / lists.counts.rows
    if score_range:
        # The map stretches scores of spread s, which span about 4 s, by 2 * score_range / (4 s).
        covariance = moments(lists, np.zeros(lists.size), covariance=True).covariance
        dense = weights[: lists.width]
        variance = dot(dense, covariance @ dense) or dot(weights, weights) * curvature or 1
        curvature *= max(score_range, 1) * score_range / (4 * variance)
    return 1 / (curvature or 1)


def _sparse_squares(shard: Shard) -> float:
    return (
        float(np.round(np.square(shard.sparse.values, dtype=np.float64) * 2**16).sum()) / 2**16
        if shard.sparse
        else 0.0
    )
