"""The schedule of stochastic gradient descent: which lists form each batch, and the step sizes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .._support.arrays import Doubles, Ints

_STRETCHES = 50  # control returns to Python at least this often


def schedule(
    lists: int, batches: int, size: int, rate: float, seed: int, most: int
) -> Iterator[tuple[Ints, Doubles]]:
    """Stretches of at most `most` batches, with their rates, which fall in a line to zero.

    The batches are cut from one shuffle of the lists after another.
    """
    random = np.random.default_rng(seed)
    stretch = max(1, min(most, batches // _STRETCHES))
    waiting = np.empty(0, np.int64)
    for start in range(0, batches, stretch):
        count = min(stretch, batches - start)
        epochs = max(0, -((len(waiting) - count * size) // lists))
        shuffles = random.permuted(np.tile(np.arange(lists), (epochs, 1)), axis=1)
        order, waiting = np.split(np.append(waiting, shuffles), [count * size])
        yield order.reshape(count, size), rate * (1 - np.arange(start, start + count) / batches)
