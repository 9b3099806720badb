"""Noise-contrastive estimation (Gutmann and Hyvärinen, 2010; Vaswani et al., 2013).

The network learns to tell the true word w from k words w' that are drawn from the unigram
distribution q. With s its raw output and d(w) = s(w) - log(k q(w)),

    loss = softplus(-d(w)) + sum over w' of softplus(d(w'))

which is least where s is the log-probability. So no step sums over the vocabulary.
"""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Codes
from ..models.network import Ngrams
from ..tensors import Arrays
from .job import Job
from .network import NetworkLearner, both_directions, fit_both
from .pytorch import Tensor, single_threaded, torch
from .sampling import Sampler

_SAMPLES = 256  # k; all n-grams of a batch share them


class NceLearner(NetworkLearner):
    def __init__(self, job: Job, ngrams: Ngrams) -> None:
        super().__init__(job, ngrams)
        self.output = self.output_table(np.log(self.unigram))  # so it starts normalised
        self._noise = Sampler(self.unigram)
        self._log_expected = self.tensor(np.log(_SAMPLES * self.unigram))

    def loss(self, ngrams: Codes) -> Tensor:
        hidden, words = self.hidden(ngrams), self.tensor(ngrams[:, -1])
        # A word that is drawn several times is scored once, and counts as often.
        drawn = np.unique(self._noise.draw_evenly(self.random, _SAMPLES), return_counts=True)
        noise, times = self.tensor(drawn[0]), self.tensor(drawn[1].astype(np.float32))
        true_odds = (hidden * self.output(words)).sum(dim=1) - self._log_expected[words]
        noise_odds = torch.addmm(-self._log_expected[noise], hidden, self.output(noise).T)
        softplus = torch.nn.functional.softplus
        return softplus(-true_odds).sum() + softplus(noise_odds).sum(dim=0) @ times

    def log_probabilities(self, hidden: Tensor, words: Codes) -> Tensor:
        scores = hidden @ self.output().T
        return -torch.nn.functional.cross_entropy(scores, self.tensor(words), reduction="none")


def train(job: Job) -> Arrays:
    directions, arrays = both_directions(job)
    with single_threaded():
        return arrays | fit_both(job, [NceLearner(job, ngrams) for ngrams in directions])
