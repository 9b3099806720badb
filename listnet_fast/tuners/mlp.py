"""ListNet with a non-linear scorer: one hidden layer beside the linear weights."""

from __future__ import annotations

import numpy as np

from .._support.progress import Progress
from ..lists.container import Lists
from ..objectives.network import NetworkLoss
from ..solvers.lbfgs import lbfgs
from ..solvers.problem import Penalty, reporting
from .base import Fit, starting_point
from .options import MlpOptions

_L2 = 1e-2  # of the network and the sparse weights
_PASSES = 300
_TOLERANCE = 1e-6


def tune(lists: Lists, options: MlpOptions, progress: Progress) -> Fit:
    units, temperature = options.hidden, options.temperature or lists.gain_spread
    start, free = starting_point(lists, options)
    # Frozen and constant features are kept out of the hidden layer.
    inputs = np.repeat(np.append(free[: lists.width], [True, True]), units)
    table = np.random.default_rng(options.seed).normal(size=(lists.width + 2, units))
    table[:-2] /= max(1, free[: lists.width].sum()) ** 0.5
    table[-1] /= units
    point = np.concatenate([lists.from_raw(start), table.ravel() * inputs])
    l2 = _L2 if options.l2 is None else options.l2
    penalty = Penalty(
        np.where(np.arange(len(point)) < lists.width, 0.0, l2), np.append(free, inputs)
    )
    loss = NetworkLoss(lists, 1 / temperature)
    point = lbfgs(
        reporting(loss, progress, "network", _PASSES), point, penalty, _TOLERANCE, _PASSES
    )
    weights, network = loss.parts(point)
    step = (
        f"ListNet at temperature {temperature:.3g} and L2 = {l2:g}, "
        f"with {units} hidden units beside the linear weights"
    )
    return Fit(lists.to_raw(weights), [step], network)
