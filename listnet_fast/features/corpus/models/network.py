"""What NCE and SOUL share: the n-grams that they see, and the network below its output layer.

h = max(0, b + sum over the places k of the context of W_k embedding(word_k))
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...._kernels.alike import distinct_rows
from ...._kernels.layer import Layer
from ...._kernels.numbering import Numbering
from ...._support.arrays import Codes, Doubles, Floats, Ints
from ..options import MOST_CONTEXT
from ..ragged import DIRECTIONS, Pairs
from ..tensors import ANY, Tensors
from ..vocabulary import Vocabularies
from .aligner import Aligner
from .base import PairModel

_VALUES_AT_A_TIME = 1 << 19  # of hidden units

Output = Callable[[Floats, Codes], Doubles]  # from hidden vectors, and a word for each, to scores


class Ngrams(NamedTuple):
    """Turns each predicted word, and each sentence's end, into a row of words.

    A row has the `history` words before it, then the given words within `window` of its link,
    and last the word itself. Given words are numbered after those of the predicted side.
    """

    aligner: Aligner
    direction: str
    history: int
    window: int

    @property
    def places(self) -> int:
        """The number of words in a context."""
        return self.history + 2 * self.window + 1

    @property
    def inputs(self) -> int:
        """Above the number of every word in a context."""
        return sum(map(len, self.aligner.vocabularies))

    @property
    def outputs(self) -> int:
        """Above the number of every predicted word."""
        return len(self.aligner.vocabularies.sides(self.direction)[1])

    def of(self, pairs: Pairs) -> Codes:
        given, predicted = pairs.sides(self.direction)
        links = self.aligner.affiliations(pairs, self.direction)
        links = np.insert(links, predicted.bounds[1:], given.lengths)  # one end goes with the other
        ended = predicted.with_ends()
        offsets = range(-self.window, self.window + 1)
        around = given.as_given().windows(ended.owners(), links, offsets) + self.outputs
        return np.column_stack([ended.neighbours(range(-self.history, 0)), around, ended.values])


class Encoder:
    """From contexts to hidden vectors."""

    def __init__(self, tensors: Tensors, ngrams: Ngrams) -> None:
        self._embeddings = tensors.floats("embeddings", ngrams.inputs, ANY)
        self._biases = tensors.floats("hidden_biases", ANY)
        self.units, size = len(self._biases), self._embeddings.shape[1]
        tensors.require(self.units and size, "hidden_weights", "is empty")
        weights = tensors.floats("hidden_weights", self.units, ngrams.places * size)
        no_biases = np.zeros(self.units, np.float32)
        self._layers = [Layer(part, no_biases) for part in np.hsplit(weights, ngrams.places)]

    def __call__(self, contexts: Codes) -> Floats:
        hidden = np.tile(self._biases, (len(contexts), 1))
        for layer, words in zip(self._layers, contexts.T, strict=True):
            # A list has few distinct words at each place, so most products need not be repeated.
            seen = Numbering()
            numbers = seen.add(words.astype(np.int64))
            hidden += layer.outputs(self._embeddings[seen.keys()]).take(numbers - 1, axis=0)
        return np.maximum(hidden, 0, out=hidden)


class Network(NamedTuple):
    """That of one direction."""

    ngrams: Ngrams
    encoder: Encoder
    output: Output

    def word_scores(self, ngrams: Codes) -> Doubles:
        """The score of the last word of each row."""
        step = _VALUES_AT_A_TIME // self.encoder.units + 1
        parts = np.split(ngrams, range(step, len(ngrams), step))
        return np.concatenate([self.output(self.encoder(x[:, :-1]), x[:, -1]) for x in parts])

    def scores(self, pairs: Pairs) -> Doubles:
        ngrams, ngram_of = distinct_ngrams(self.ngrams.of(pairs))
        ended = pairs.sides(self.ngrams.direction)[1].with_ends()
        return ended.sums(self.word_scores(ngrams)[ngram_of])


def distinct_ngrams(ngrams: Codes) -> tuple[Codes, Ints]:
    """The distinct rows, and which of them each row is."""
    bits = np.ascontiguousarray(ngrams).view(np.float32)
    ngram_of, firsts, _ = distinct_rows(bits, np.array([0, len(ngrams)]))
    return ngrams[firsts], ngram_of


class NetworkPair(PairModel):
    """The summed scores of the hypothesis' words, and those of the source's words."""

    width = 2

    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        aligner = Aligner.load(tensors.part("aligner"), vocabularies)
        history, window = tensors.codes("context", 2, below=MOST_CONTEXT + 1).tolist()
        self.networks = {}
        for direction in DIRECTIONS:
            part, ngrams = tensors.part(direction), Ngrams(aligner, direction, history, window)
            encoder = Encoder(part, ngrams)
            output = self.output_layer(part, encoder.units, ngrams.outputs)
            self.networks[direction] = Network(ngrams, encoder, output)

    @abstractmethod
    def output_layer(self, tensors: Tensors, units: int, words: int) -> Output:
        """For so many hidden units and predicted words."""

    def scores(self, pairs: Pairs) -> Doubles:
        return np.column_stack([network.scores(pairs) for network in self.networks.values()])
