"""Limited-memory BFGS, for many weights or a loss without a Hessian."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from .._support.arrays import Doubles, dot
from .problem import NOISE, Objective, Penalty, backtrack

_MEMORY = 8


def lbfgs(
    objective: Objective,
    weights: Doubles,
    penalty: Penalty,
    tolerance: float = NOISE,
    passes: int = 500,
    precondition: Callable[[Doubles], Doubles] = np.copy,
    patience: int = 3,
) -> Doubles:
    """The weights that minimise the objective with its penalty (Nocedal and Wright, algorithm 7.5).

    s is a step in the weights, y the change in the gradient over it, and gamma = s . y / y . y
    scales the first guess at the inverse Hessian. `precondition` multiplies by that guess, and
    returns a new array. It stops after `patience` steps in a row that gain less than `tolerance`.
    """

    def evaluate(point: Doubles) -> tuple[float, Doubles]:
        return penalty.add(point, *objective(point))

    history: deque[tuple[Doubles, Doubles, float]] = deque(maxlen=_MEMORY)
    loss, gradient = evaluate(weights)
    gamma, idle = 1.0, 0
    for _ in range(passes):
        step, alphas = -gradient, []
        for s, y, sy in reversed(history):
            alphas.append(dot(s, step) / sy)
            step -= alphas[-1] * y
        step = gamma * precondition(step) * penalty.free
        for s, y, sy in history:
            beta = dot(y, step) / sy
            step += (alphas.pop() - beta) * s
        found = backtrack(evaluate, weights, loss, step, dot(gradient, step))
        if found is None:
            break
        new_weights, (new_loss, new_gradient) = found
        s, y = new_weights - weights, new_gradient - gradient
        idle = idle + 1 if loss - new_loss < tolerance else 0
        weights, loss, gradient = new_weights, new_loss, new_gradient
        if idle == patience:
            break
        if (sy := dot(s, y)) > 0:
            history.append((s, y, sy))
            gamma = sy / dot(y, precondition(y))
    return weights
