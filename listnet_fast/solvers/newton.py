"""Newton's method for a convex loss in a few dense weights."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles, dot
from .problem import NOISE, CurvedObjective, Penalty, backtrack

MOST_FOR_NEWTON = 64  # with more weights, a Hessian costs more passes than it saves
# Curvature below this share of the largest is rounding error, as between collinear features.
_FLAT = 1e-7


def whitening(hessian: Doubles) -> Doubles:
    """Columns B with B' hessian B = 1, without the directions in which the Hessian is flat."""
    size = np.sqrt(np.maximum(hessian.diagonal(), 1e-12))
    curvature, directions = np.linalg.eigh(hessian / size / size[:, None])
    firm = curvature > _FLAT * curvature.max(initial=0)
    basis: Doubles = directions[:, firm] / np.sqrt(curvature[firm]) / size[:, None]
    return basis


def solve(hessian: Doubles, gradient: Doubles) -> Doubles:
    """hessian^-1 gradient, in the same directions."""
    basis = whitening(hessian)
    return basis @ (gradient @ basis)


def newton(
    objective: CurvedObjective,
    weights: Doubles,
    penalty: Penalty,
    tolerance: float = NOISE,
    passes: int = 100,
) -> Doubles:
    """Stops when the next step promises less than `tolerance`, and takes that step unseen."""

    def evaluate(point: Doubles) -> tuple[float, Doubles, Doubles]:
        loss, gradient, hessian = objective(point)
        hessian = (hessian + penalty.l2 * np.eye(len(point))) * np.outer(penalty.free, penalty.free)
        return *penalty.add(point, loss, gradient), hessian

    loss, gradient, hessian = evaluate(weights)
    for _ in range(passes):
        step = -solve(hessian, gradient) * penalty.free
        slope = dot(gradient, step)
        if -slope / 2 < tolerance:
            return weights + step
        found = backtrack(evaluate, weights, loss, step, slope)
        if found is None:
            break
        weights, (loss, gradient, hessian) = found
    return weights
