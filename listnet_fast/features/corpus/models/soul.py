"""Networks with a structured output layer (Le et al., 2011): a tree of small softmaxes.

log p(w | h) = sum over the nodes on the path to w of log softmax(v . h + c) among its siblings
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._kernels.layer import Layer
from ...._support.arrays import Codes, Doubles, Floats, Ints, offsets_of
from ..tensors import Tensors
from .network import NetworkPair, Output

FREQUENT = 200  # the words that are in the first softmax themselves
BRANCHES = 32  # the children of a class
_MOST_CLASSES = 256  # in the first softmax


class Tree(NamedTuple):
    """Each node is a unit of the output layer. Those of the first softmax come first."""

    paths: Ints  # by word: its node at each depth; a frequent word has only the first
    starts: Ints  # by node: the first of its siblings
    stops: Ints  # by node: the one after the last of them

    @classmethod
    def of(cls, words: int, leaves: Codes) -> Tree:
        """The balanced tree. `leaves` has each rare word's place among them, from left to right."""
        sizes = [len(leaves)]  # by depth, without the frequent words
        while sizes[0] > _MOST_CLASSES:
            sizes.insert(0, -(-sizes[0] // BRANCHES))
        frequent = words - len(leaves)
        firsts = frequent + offsets_of(sizes)  # by depth
        paths = np.repeat(np.arange(words)[:, None], len(sizes), axis=1)
        starts, stops = np.zeros(firsts[-1], np.int64), np.full(firsts[-1], firsts[1])
        for depth, size in enumerate(sizes):
            first, stop = firsts[depth : depth + 2]
            paths[frequent:, depth] = first + leaves // BRANCHES ** (len(sizes) - 1 - depth)
            if depth:
                starts[first:stop] = first + np.arange(size) // BRANCHES * BRANCHES
                stops[first:stop] = np.minimum(starts[first:stop] + BRANCHES, stop)
        return cls(paths, starts, stops)


def rare_words(words: int) -> int:
    """How many of so many words are not frequent ones."""
    return max(words - FREQUENT, 0)


class Soul(NetworkPair):
    def output_layer(self, tensors: Tensors, units: int, words: int) -> Output:
        leaves = tensors.codes("leaves", rare_words(words), below=rare_words(words))
        tensors.require(np.bincount(leaves).max(initial=0) <= 1, "leaves", "repeats a place")
        paths, starts, stops = Tree.of(words, leaves)
        layer = Layer(
            tensors.floats("output_weights", len(starts), units),
            tensors.floats("output_biases", len(starts)),
        )

        def log_softmax(hidden: Floats, nodes: Ints) -> Doubles:
            return layer.log_softmax(hidden, starts[nodes], stops[nodes], nodes)

        def log_probabilities(hidden: Floats, predicted: Codes) -> Doubles:
            scores = log_softmax(hidden, paths[predicted, 0])
            is_rare = predicted >= FREQUENT
            for depth in range(1, paths.shape[1]):
                scores[is_rare] += log_softmax(hidden[is_rare], paths[predicted[is_rare], depth])
            return scores

        return log_probabilities
