"""The hypotheses of a list as trees of tokens, in which a shared prefix stands once.

A decoder's output at a token depends only on the tokens before it. So a tree can be read as one
sequence, if each node has its depth as its position and attends to its ancestors alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Flags, Ints
from .tokens import common_length


class PrefixTree(NamedTuple):
    """The nodes are in depth-first order, so those below node j are j + 1 to stops[j] - 1."""

    tokens: Ints
    depths: Ints
    stops: Ints
    paths: dict[int, Ints]  # by the number of each sequence in it: the node of each of its tokens

    @classmethod
    def of(cls, sequences: Sequence[list[int]], numbers: Sequence[int]) -> PrefixTree:
        """From the sequences with these `numbers`. Those with a common prefix must be adjacent."""
        tokens: list[int] = []
        paths: dict[int, Ints] = {}
        previous: list[int] = []
        path = np.empty(0, np.int64)
        for number in numbers:
            shared = common_length(previous, sequences[number])
            previous, first = sequences[number], len(tokens)
            tokens += previous[shared:]
            path = paths[number] = np.concatenate([path[:shared], np.arange(first, len(tokens))])
        depths, stops = np.empty((2, len(tokens)), np.int64)
        for path in paths.values():
            depths[path], stops[path] = np.arange(len(path)), path[-1] + 1
        return cls(np.array(tokens), depths, stops, paths)

    def ancestors(self, first: int = 0) -> Flags:
        """For each node from `first` on, which of all nodes it may attend to, itself included."""
        nodes = np.arange(len(self.tokens))
        visible: Flags = (nodes <= nodes[first:, None]) & (nodes[first:, None] < self.stops)
        return visible


def prefix_trees(sequences: Sequence[list[int]], most: int) -> list[PrefixTree]:
    """Trees of like size, each with at most `most` nodes or else a single sequence."""
    order = sorted(range(len(sequences)), key=sequences.__getitem__)
    lengths = [len(sequences[number]) for number in order]
    shared = [0, *(common_length(sequences[a], sequences[b]) for a, b in pairwise(order))]
    if sum(lengths) - sum(shared) > most:
        # All trees repeat the stem. With even shares of the rest, none is too small to be fast.
        stem = min(shared[1:], default=0)
        rest = sum(lengths) - sum(shared) - stem
        count = -(-rest // max(1, most - stem))
        most = min(most, rest // max(1, count) + max(lengths))
    groups: list[list[int]] = []
    nodes = 0
    for number, length, known in zip(order, lengths, shared, strict=True):
        if groups and nodes + length - known <= most:
            groups[-1].append(number)
            nodes += length - known
        else:
            groups.append([number])
            nodes = length
    return [PrefixTree.of(sequences, numbers) for numbers in groups]
