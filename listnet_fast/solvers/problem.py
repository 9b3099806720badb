"""What the solvers minimise."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from .._support.arrays import Doubles, Flags, dot
from .._support.progress import Progress

Objective = Callable[[Doubles], tuple[float, Doubles]]
CurvedObjective = Callable[[Doubles], tuple[float, Doubles, Doubles]]
Point = TypeVar("Point", tuple[float, Doubles], tuple[float, Doubles, Doubles])

# Kernels work in single precision, so changes of a mean loss below this are noise.
NOISE = 1e-7


class Penalty(NamedTuple):
    """Adds the sum of l2 * w^2 / 2, and holds the weights that are not `free`."""

    l2: float | Doubles
    free: Flags

    def add(self, weights: Doubles, loss: float, gradient: Doubles) -> tuple[float, Doubles]:
        pull = self.l2 * weights * self.free
        return loss + dot(pull, weights) / 2, gradient * self.free + pull


def reporting(objective: Objective, progress: Progress, stage: str, passes: int) -> Objective:
    """The objective, counting each evaluation as one of at most about `passes`."""

    def evaluate(weights: Doubles) -> tuple[float, Doubles]:
        progress(stage, 1, passes)
        return objective(weights)

    return evaluate


def backtrack(
    evaluate: Callable[[Doubles], Point], weights: Doubles, loss: float, step: Doubles, slope: float
) -> tuple[Doubles, Point] | None:
    """Shortens a step until the loss falls enough (Armijo's rule). `slope` is gradient . step."""
    length = 1.0
    while -slope * length > NOISE / 100:
        moved = weights + length * step
        point = evaluate(moved)
        rise = point[0] - loss
        if rise <= 1e-4 * length * slope + NOISE:
            return moved, point
        # The minimum of the parabola through what is known, kept within bounds; NaN gives a tenth.
        length *= min(0.5, max(0.1, -slope * length / (2 * (rise - slope * length))))
    return None
