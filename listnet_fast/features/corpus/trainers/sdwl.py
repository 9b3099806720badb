"""Trains the source discriminative word lexicon."""

from __future__ import annotations

import numpy as np

from ...._kernels.numbering import Numbering
from ..models.aligner import Aligner
from ..models.sdwl import OTHER, UNUSED, Outcomes
from ..ragged import BACKWARD, Pairs, key_of, parts_of
from ..tensors import Arrays
from .ibm import train_aligner
from .job import Job
from .maxent import Classifiers, Labelled
from .sampling import best_of_each

_EPOCHS = 8
_PARTNERS = 15  # the most that are outcomes of one word


class _Learner(Classifiers):
    rate = 0.2
    first_square = 1.0
    weights_per_word = 16

    def __init__(self, job: Job, aligner: Aligner, outcomes: Outcomes) -> None:
        self._aligner, self._outcomes = aligner, outcomes
        super().__init__(job)

    def labelled(self, pairs: Pairs, random: np.random.Generator) -> Labelled:
        examples = self._outcomes.examples(pairs.source)
        outcomes = self._outcomes.of(pairs.source, self._aligner.partners(pairs, BACKWARD))
        truths = np.zeros(len(examples.priors), np.bool_)
        truths[examples.candidates.bounds[:-1] + outcomes] = True
        return Labelled(examples, truths, np.ones(len(truths)))


def _outcomes(job: Job, aligner: Aligner) -> Outcomes:
    """Each source word's commonest partners. One that it had only once counts as "other"."""
    blocks, words = job.corpus.training, len(job.corpus.vocabularies.source)
    linked, counts = Numbering(), np.zeros(len(aligner.word_pairs) + words + 1, np.int64)
    for block in blocks:
        partners = aligner.partners(block, BACKWARD)
        np.add.at(counts, linked.add(key_of(block.source.as_given().values, partners)), 1)
        job.progress("counting the links", len(block), blocks.pairs)
    (sources, targets), counts = parts_of(linked.keys()), counts[1 : len(linked) + 1]
    repeated = np.flatnonzero(counts > 1)
    best = best_of_each(sources[repeated], counts[repeated], words, _PARTNERS)
    chosen, places = repeated[best.values], (best.owners(), 1 + best.positions())
    outcomes = np.full((words, 1 + _PARTNERS), UNUSED, np.int32)
    frequencies = np.zeros(outcomes.shape)
    outcomes[places], frequencies[places] = targets[chosen], counts[chosen]
    frequencies[:, OTHER] = np.bincount(sources, counts, words) - frequencies.sum(axis=1)
    frequencies += 0.5
    priors = np.log(frequencies / frequencies.sum(axis=1, keepdims=True))
    return Outcomes(outcomes, priors.astype(np.float32))


def train(job: Job) -> Arrays:
    aligner, aligner_arrays = train_aligner(job)
    outcomes = _outcomes(job, aligner)
    [arrays] = job.fit({"sdwl": _Learner(job, aligner, outcomes)}, job.epochs(_EPOCHS))
    return aligner_arrays | arrays | {"outcomes": outcomes.words, "priors": outcomes.priors}
