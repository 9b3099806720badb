"""ListNet as published, solved exactly or by stochastic gradient descent."""

from __future__ import annotations

import numpy as np

from .._kernels.descent import Descent
from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress
from ..errors import InputError
from ..lists.container import Lists
from ..lists.shard import Shard
from ..objectives.listnet import ListNet, ScoreNormalised, moments
from ..solvers.lbfgs import lbfgs
from ..solvers.newton import MOST_FOR_NEWTON, newton
from ..solvers.problem import Penalty
from ..solvers.sgd import schedule
from .base import Fit, Tuning, starting_point
from .validation import with_chosen_l2

# Any of these options asks for the ListNet loss alone, in place of the default recipe.
_PURE = (
    "pure",
    "preset",
    "solver",
    "temperature",
    "normalize",
    "range",
    "batches",
    "batch_size",
    "rate",
)
_VALUES_PER_STRETCH = 200_000_000  # about a tenth of a second of SGD


def tune(lists: Lists, options: Tuning, progress: Progress) -> Fit:
    if not any(getattr(options, name) for name in _PURE):
        from . import recipe

        return recipe.tune(lists, options, progress)
    if options.l2 is None and len(lists.sparse_names) and not options.preset:
        return with_chosen_l2(tune, lists, options, progress)
    options = _complete(lists, options)
    assert options.temperature and options.range and options.l2 is not None
    if options.normalize == "features":
        lists = lists.scaled(2 * options.range / np.where(lists.extent > 0, lists.extent, 1))
    inverse_temperature, score_range = (
        1 / options.temperature,
        options.range * (options.normalize == "scores"),
    )
    raw, free = starting_point(lists, options)
    weights, penalty = lists.from_raw(raw), Penalty(options.l2, free)
    if score_range and not weights.any():  # equal scores have no range to normalise
        weights = -ListNet(lists, inverse_temperature)(weights)[1] * free
        weights /= dot(weights, weights) ** 0.5 or 1
    if options.solver == "sgd":
        weights = _descend(lists, options, weights, free, score_range, progress)
        how = f"SGD, {options.batches:,} batches of {options.batch_size}"
    elif score_range:
        weights, how = (
            lbfgs(ScoreNormalised(lists, inverse_temperature, score_range), weights, penalty),
            "L-BFGS",
        )
    else:
        weights, how = (
            _exact(ListNet(lists, inverse_temperature), weights, penalty),
            "its exact optimum",
        )
    scaling = f", {options.normalize} normalised to ±{options.range:g}" * (
        options.normalize != "spread"
    )
    return Fit(
        lists.to_raw(weights),
        [f"ListNet at temperature {options.temperature:.3g}{scaling}, by {how}"],
    )


def _exact(objective: ListNet, weights: Doubles, penalty: Penalty) -> Doubles:
    """The optimum of the convex loss."""
    if objective.lists.size == objective.lists.width <= MOST_FOR_NEWTON:
        return newton(objective.curved, weights, penalty)
    return lbfgs(objective, weights, penalty)


def _complete(lists: Lists, options: Tuning) -> Tuning:
    for name, choices in (
        ("preset", ["paper"]),
        ("solver", ["exact", "sgd"]),
        ("normalize", ["spread", "features", "scores"]),
    ):
        if getattr(options, name) not in (None, *choices):
            raise InputError(
                f'--{name} is "{getattr(options, name)}"; choose from {", ".join(choices)}'
            )
    paper = options.preset == "paper"
    stochastic = paper or bool(options.batches or options.batch_size or options.rate)
    return options._replace(
        solver=options.solver or ("sgd" if stochastic else "exact"),
        normalize=options.normalize or ("features" if paper or options.range else "spread"),
        temperature=options.temperature
        or (lists.gain_spread if lists.metric.from_targets else 1.0),
        range=options.range or 1.0,
        batches=options.batches or 100_000,
        batch_size=options.batch_size or 10,
        l2=options.l2 or 0.0,
    )


def _descend(
    lists: Lists,
    options: Tuning,
    weights: Doubles,
    free: Flags,
    score_range: float,
    progress: Progress,
) -> Doubles:
    assert options.temperature and options.batches and options.batch_size and options.l2 is not None
    shard = lists.merged(2 * (lists.width + 2))  # SGD keeps a copy in 16 bits
    state = lists.shards.implementation(Descent)(
        shard, weights, np.flatnonzero(~free), 1 / options.temperature, score_range
    )
    rate = options.rate or _safe_rate(lists, weights, free, score_range)
    values = shard.dense.size + (len(shard.sparse.values) if shard.sparse else 0)
    most = _VALUES_PER_STRETCH * len(lists) // (values * options.batch_size)
    seen = 0
    for batches, rates in schedule(
        len(lists), options.batches, options.batch_size, rate, options.seed, most
    ):
        state.run(batches, rates, options.l2)
        seen += batches.size
        progress("SGD", len(batches), options.batches)
        if options.watch:
            options.watch(seen, lists.to_raw(state.weights()))
    return state.weights()


def _safe_rate(lists: Lists, weights: Doubles, free: Flags, score_range: float) -> float:
    """One over the loss' curvature, summed over all directions, where all scores are equal."""
    curvature = float((np.square(lists.spread * lists.scale) * free[: lists.width]).sum())
    curvature += sum(lists.map(_sparse_squares)) / lists.counts["rows"]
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
