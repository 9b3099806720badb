"""Trains the discriminative word lexicon.

Every absent word is a negative example, but most are easy ones. Those that the aligner's table can
produce from the source are all used, and a few drawn at random stand for the rest.
"""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Doubles, distinct
from ..models.dwl import features_of
from ..models.maxent import Examples
from ..ragged import FORWARD, Pairs, Ragged, key_of, parts_of
from ..tensors import Arrays
from .ibm import train_aligner
from .job import Job
from .maxent import Classifiers, Labelled
from .sampling import Sampler, best_of_each

_EPOCHS = 8
_TRANSLATIONS = 10  # the likeliest of each source word
_LEAST_PROBABILITY = 0.01  # of such a translation
_DRAWS = 30  # for each sentence


class _Learner(Classifiers):
    rate = 0.3
    first_square = 3.0
    weights_per_word = 64

    def __init__(self, job: Job) -> None:
        self._translations = _translations(job)
        self.priors = _prior_log_odds(job)
        shares = 1 / (1 + np.exp(-self.priors))
        self._sampler = Sampler(shares / shares.sum())
        super().__init__(job)

    def labelled(self, pairs: Pairs, random: np.random.Generator) -> Labelled:
        present = pairs.target.keys()
        translations = self._translations.take(pairs.source.values.astype(np.int64))
        owners = np.repeat(pairs.source.owners(), translations.lengths)
        certain = np.append(present, key_of(owners, translations.values))
        drawn = self._sampler.draw(random, len(pairs), _DRAWS)
        keys = distinct(np.append(certain, key_of(np.arange(len(pairs))[:, None], drawn)))
        words = Ragged.of_keys(keys, len(pairs))
        # A drawn word counts by 1 over its chance of being drawn, which leaves the loss unbiased.
        importances = 1 / (1 - (1 - self._sampler.probabilities[words.values]) ** _DRAWS)
        importances[np.searchsorted(keys, certain)] = 1
        truths = np.zeros(len(keys), np.bool_)
        truths[np.searchsorted(keys, present)] = True
        examples = Examples(features_of(pairs.source), words, self.priors[words.values], False)
        return Labelled(examples, truths, importances)


def _translations(job: Job) -> Ragged:
    """A row for each source word."""
    aligner = train_aligner(job)[0]
    table = aligner.probabilities[FORWARD][1:]
    likely = table >= _LEAST_PROBABILITY
    sources, targets = parts_of(aligner.word_pairs.keys()[likely])
    best = best_of_each(sources, table[likely], len(aligner.vocabularies.source), _TRANSLATIONS)
    return Ragged(targets[best.values], best.bounds)


def _prior_log_odds(job: Job) -> Doubles:
    """Of each target word being in a sentence."""
    having = np.zeros(len(job.corpus.vocabularies.target), np.int64)
    for block in job.corpus.training:
        np.add.at(having, parts_of(distinct(block.target.keys()))[1], 1)
    return np.log((having + 0.5) / (job.corpus.training.pairs - having + 0.5))


def train(job: Job) -> Arrays:
    learner = _Learner(job)
    [arrays] = job.fit({"dwl": learner}, job.epochs(_EPOCHS))
    return arrays | {"priors": learner.priors.astype(np.float32)}
