"""A discriminative word lexicon (Mauser, Hasan and Ney, 2009).

Each target word e has a classifier that gives p(e | f), the probability that the translation has
it, from the set of the source's words and bigrams.
"""

from __future__ import annotations

import numpy as np

from ...._kernels import maxent
from ...._support.arrays import Doubles, distinct, first_copies
from ..ragged import Pairs, Ragged, key_of
from ..tensors import Tensors
from ..vocabulary import Vocabularies
from .base import PairModel
from .maxent import Examples, hashed, load_weights


def features_of(sources: Ragged) -> Ragged:
    """Each sentence's distinct words and bigrams. Its end is a word too, and serves as the bias."""
    ended = sources.as_given().with_ends()
    before, owners = ended.neighbours([-1]).ravel(), ended.owners()
    unigrams, bigrams = hashed(0, ended.values), hashed(1, before, ended.values)
    keys = np.append(key_of(owners, unigrams), key_of(owners, bigrams))
    return Ragged.of_keys(distinct(keys), len(sources))


class Dwl(PairModel):
    """The sum of log p(e | f) over the words, and that of the log-odds over the distinct ones."""

    width = 2

    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        self._weights = load_weights(tensors)
        self._priors = tensors.floats("priors", len(vocabularies.target)).astype(np.float64)

    def scores(self, pairs: Pairs) -> Doubles:
        # The hypotheses of a list share their source, so each word is classified once for all.
        sources, source_of = pairs.source.as_given().runs()
        hypotheses = pairs.target
        asked = key_of(source_of[hypotheses.owners()], hypotheses.values)
        questions, question_of = np.unique(asked, return_inverse=True)
        words = Ragged.of_keys(questions, len(sources))
        examples = Examples(features_of(sources), words, self._priors[words.values], False)
        log_odds = maxent.scores(examples, self._weights)
        log_probabilities = -np.logaddexp(0, -log_odds)
        is_first = first_copies(hypotheses.keys())
        columns = log_probabilities[question_of], log_odds[question_of] * is_first
        return np.column_stack([hypotheses.sums(column) for column in columns])
