"""A source discriminative word lexicon.

Each source word has a classifier that predicts its partner in the translation from its neighbours.
The outcomes are its commonest partners, of which "no word" may be one, and "other".
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._kernels import maxent
from ...._support.arrays import Codes, Doubles, Floats, Ints, offsets_of, ranges
from ..ragged import BACKWARD, Pairs, Ragged
from ..tensors import ANY, Tensors
from ..vocabulary import Vocabularies
from .aligner import Aligner
from .base import PairModel
from .maxent import Examples, hashed, load_weights

OTHER = 0  # the first outcome of every word
UNUSED = -1
# The places of the neighbours that make each feature. The first is the word's bias.
_TEMPLATES = ((), (-3,), (-2,), (-1,), (1,), (2,), (3,), (-2, -1), (-1, 1), (1, 2))
_OFFSETS = range(-3, 4)


class Outcomes(NamedTuple):
    """A row for each source word, with a column for each of its outcomes."""

    words: Codes  # the target words; UNUSED for OTHER, and at the end of a row that is not full
    priors: Floats  # the log of the outcome's relative frequency

    def examples(self, sources: Ragged) -> Examples:
        """One for each source word."""
        sources = sources.as_given()
        words, around = (
            sources.values,
            dict(zip(_OFFSETS, sources.neighbours(_OFFSETS).T, strict=True)),
        )
        features = [
            hashed(template, words, *(around[offset] for offset in offsets))
            for template, offsets in enumerate(_TEMPLATES)
        ]
        is_used = self.words[words] != UNUSED
        is_used[:, OTHER] = True
        candidates = Ragged(np.nonzero(is_used)[1].astype(np.int32), offsets_of(is_used.sum(1)))
        priors = self.priors[words][is_used].astype(np.float64)
        return Examples(Ragged.of_table(np.column_stack(features)), candidates, priors, True)

    def of(self, sources: Ragged, partners: Codes) -> Ints:
        """The outcome of each source word."""
        found: Ints = (self.words[sources.as_given().values] == partners[:, None]).argmax(axis=1)
        return found  # where none matches, that is OTHER


class Sdwl(PairModel):
    """The sums, over the source's words, of their partners' probabilities and of the logarithms."""

    width = 2

    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        self._aligner = Aligner.load(tensors.part("aligner"), vocabularies)
        self._weights = load_weights(tensors)
        sources, targets = map(len, vocabularies)
        words = tensors.codes("outcomes", sources, ANY, at_least=UNUSED, below=targets)
        is_unused = words == UNUSED
        in_order = words.size and (is_unused[:, 1:-1] <= is_unused[:, 2:]).all()
        tensors.require(in_order and is_unused[:, OTHER].all(), "outcomes", "is out of order")
        self._outcomes = Outcomes(words, tensors.floats("priors", *words.shape))
        self._log_unigram = np.log(vocabularies.target.unigram)

    def scores(self, pairs: Pairs) -> Doubles:
        # The hypotheses of a list share their source, so its words are classified once for all.
        sources, source_of = pairs.source.as_given().runs()
        examples = self._outcomes.examples(sources)
        example_of = ranges(sources.bounds[source_of], sources.bounds[source_of + 1])
        partners = self._aligner.partners(pairs, BACKWARD)
        outcomes = self._outcomes.of(pairs.source, partners)
        chosen = examples.candidates.bounds[example_of] + outcomes
        log_probabilities = maxent.scores(examples, self._weights)[chosen]
        # p(e) = p(other) u(e), or any rare partner would count for as much as all of them together.
        log_probabilities += np.where(outcomes == OTHER, self._log_unigram[partners], 0)
        columns = np.exp(log_probabilities), log_probabilities
        return np.column_stack([pairs.source.sums(column) for column in columns])
