"""A restricted Boltzmann machine over n-grams of target words and their partners.

Each place k of an n-gram is a group of visible units, one for each word. The score is minus the
free energy:

    -F(v) = sum over k of b[k, v_k] + sum over j of softplus(c_j + sum over k of W[k, v_k, j])
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._support.arrays import Codes, Doubles, Floats, Ints, offsets_of
from ..options import MOST_CONTEXT
from ..ragged import FORWARD, Pairs, Ragged
from ..tensors import ANY, Tensors
from ..vocabulary import Vocabularies, Vocabulary
from .aligner import Aligner
from .base import PairModel
from .network import distinct_ngrams


class LinkedNgrams(NamedTuple):
    """Turns each target word, and each sentence's end, into a row of visible units.

    A row has the `history` words before it and the word itself, then the partner of each.
    """

    aligner: Aligner
    history: int

    @property
    def groups(self) -> list[Vocabulary]:
        """The words of each place."""
        source, target = self.aligner.vocabularies
        return [target] * (self.history + 1) + [source] * (self.history + 1)

    @property
    def firsts(self) -> Ints:
        """The number of each group's first unit, followed by the number of all units."""
        return offsets_of(list(map(len, self.groups)))

    def of(self, pairs: Pairs) -> Codes:
        partners = Ragged(self.aligner.partners(pairs, FORWARD), pairs.target.bounds).as_given()
        offsets = range(-self.history, 1)
        words = [side.with_ends().neighbours(offsets) for side in (pairs.target, partners)]
        return np.column_stack(words) + self.firsts[:-1].astype(np.int32)


class Machine(NamedTuple):
    weights: Floats  # W, with a row for each visible unit
    visible_biases: Floats  # b
    hidden_biases: Floats  # c

    def __call__(self, ngrams: Codes) -> Doubles:
        """-F of each row."""
        inputs, biases = np.tile(self.hidden_biases, (len(ngrams), 1)), np.zeros(len(ngrams))
        for units in ngrams.T:
            inputs += self.weights[units]
            biases += self.visible_biases[units]
        scores: Doubles = biases + np.logaddexp(np.float32(0), inputs).sum(axis=1)
        return scores


class Rbm(PairModel):
    """The sum of -F over the hypothesis' n-grams, each less the mean of -F in the corpus."""

    width = 1

    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        history = tensors.codes("history", 1, below=MOST_CONTEXT + 1).item()
        self.ngrams = LinkedNgrams(Aligner.load(tensors.part("aligner"), vocabularies), history)
        weights = tensors.floats("weights", self.ngrams.firsts[-1], ANY)
        self.machine = Machine(
            weights,
            tensors.floats("visible_biases", len(weights)),
            tensors.floats("hidden_biases", weights.shape[1]),
        )
        self._mean = tensors.floats("mean", 1).item()

    def scores(self, pairs: Pairs) -> Doubles:
        ngrams, ngram_of = distinct_ngrams(self.ngrams.of(pairs))
        return pairs.target.with_ends().sums(self.machine(ngrams)[ngram_of] - self._mean)[:, None]
