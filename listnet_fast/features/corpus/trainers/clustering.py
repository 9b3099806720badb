"""An order of vectors in which neighbours are alike, for a balanced tree of word classes."""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Floats, Ints

_ROUNDS = 6


def clustered_order(vectors: Floats, size: int) -> Ints:
    """Bisecting k-means. Each run of `size` places is a cluster, and so is each of 2, 4, ... runs.

    Only the last cluster of each size may be smaller.
    """
    if len(vectors) <= size:
        return np.arange(len(vectors))
    left = size << ((len(vectors) - 1) // size).bit_length() - 1
    halves = _bisected(vectors, left)
    return np.concatenate([half[clustered_order(vectors[half], size)] for half in halves])


def _bisected(vectors: Floats, left: int) -> tuple[Ints, Ints]:
    """The places of the vectors in two clusters, the first of which has `left` of them."""
    centred = vectors - vectors.mean(axis=0)
    axis = centred[np.square(centred).sum(axis=1).argmax()]
    for _ in range(_ROUNDS):
        # With their sizes fixed, the best two clusters divide the line between their means.
        order = np.argsort(-np.einsum("ij,j->i", centred, axis), kind="stable")
        halves = order[:left], order[left:]
        axis = centred[halves[0]].mean(axis=0) - centred[halves[1]].mean(axis=0)
    return halves
