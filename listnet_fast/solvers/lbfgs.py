"""Limited-memory BFGS, for many weights or a loss without a Hessian."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from ..arrays import Doubles, dot
from .problem import NOISE, Objective, Penalty, backtrack

_MEMORY = 8
_PATIENCE = 3  # steps in a row that gain too little


def lbfgs(
    objective: Objective,
    weights: Doubles,
    penalty: Penalty,
    tolerance: float = NOISE,
    passes: int = 500,
    precondition: Callable[[Doubles], Doubles] = np.copy,
) -> Doubles:
    """`precondition` multiplies by a guess at the inverse Hessian, and returns a new array."""

    def evaluate(point: Doubles) -> tuple[float, Doubles]:
        return penalty.add(point, *objective(point))

    history: deque[tuple[Doubles, Doubles, float]] = deque(maxlen=_MEMORY)
    loss, gradient = evaluate(weights)
    size, idle = 1.0, 0
    for _ in range(passes):
        step, shares = -gradient, []
        for moved, turned, overlap in reversed(history):
            shares.append(dot(moved, step) / overlap)
            step -= shares[-1] * turned
        step = size * precondition(step) * penalty.free
        for moved, turned, overlap in history:
            step += (shares.pop() - dot(turned, step) / overlap) * moved
        found = backtrack(evaluate, weights, loss, step, dot(gradient, step))
        if found is None:
            break
        moved, turned = found[0] - weights, found[1][1] - gradient
        idle = idle + 1 if loss - found[1][0] < tolerance else 0
        weights, (loss, gradient) = found
        if idle == _PATIENCE:
            break
        if (overlap := dot(moved, turned)) > 0:
            history.append((moved, turned, overlap))
            size = overlap / dot(turned, precondition(turned))
    return weights
