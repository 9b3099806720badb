"""Trains the restricted Boltzmann machine by one-step contrastive divergence (Hinton, 2002).

The hidden units are centred (Montavon and Müller, 2012), so the energy is

    E(v, h) = -sum over k of (log q(v_k) + a[k, v_k] + W[k, v_k] . (h - 1/2)) - c . h

where q is the unigram distribution. Without that the weights only learn what the biases should.
"""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Codes, Doubles
from ..models.rbm import LinkedNgrams, Machine
from ..tensors import Arrays
from .descent import HISTORY, NgramLearner
from .ibm import train_aligner
from .job import Job
from .pytorch import Tensor, single_threaded, torch
from .sampling import Sampler

_EPOCHS = 10
_UNITS = 64
_DRAWS = 48  # the words among which a reconstruction chooses, besides the current one
_RATE = 0.3
_DEVIATION = 0.1  # of the first weights
_MEAN_BLOCKS = 64  # of the corpus, over which the mean score is taken


class RbmLearner(NgramLearner):
    """Its accuracy is how often it prefers an n-gram to a copy with one word drawn at random."""

    measure = "accuracy"

    def __init__(self, job: Job, ngrams: LinkedNgrams) -> None:
        super().__init__(job, ngrams.of, 0)
        self._firsts = ngrams.firsts
        self._samplers = [Sampler(q) for q in _unigrams(job, ngrams)]
        self._log_unigram = np.log(np.concatenate([x.probabilities for x in self._samplers]))
        units = job.options.hidden or _UNITS
        weights = self.normal(_DEVIATION, self._firsts[-1], units)
        self._visible = self.table(np.pad(weights, ((0, 0), (0, 1))), _RATE)  # W, and last a
        self._hidden_biases = self.table(np.zeros((1, units)), _RATE)
        self._corrupted = self._with_one_word_drawn(self.held_out_ngrams)

    def _draw(self, count: int) -> Codes:
        """So many visible units of each group."""
        words = [sampler.draw(self.random, count) for sampler in self._samplers]
        return (words + self._firsts[:-1, None]).astype(np.int32)

    def _with_one_word_drawn(self, ngrams: Codes) -> Codes:
        rows, corrupted = np.arange(len(ngrams)), ngrams.copy()
        places = self.random.integers(ngrams.shape[1], size=len(ngrams))
        corrupted[rows, places] = self._draw(len(ngrams))[places, rows]
        return corrupted

    def _free_energy(self, ngrams: Tensor) -> Tensor:
        """The sum of F, without the terms of q, which no parameter changes."""
        sums = self._visible(ngrams).sum(dim=1)
        inputs = sums[:, :-1]
        softplus = torch.nn.functional.softplus(inputs + self._hidden_biases())
        return (inputs / 2 - softplus).sum() - sums[:, -1].sum()

    def _reconstruct(self, ngrams: Tensor) -> Tensor:
        """One step of Gibbs sampling: h from p(h | v), then each word from p(v_k | h)."""
        rows = self._visible(ngrams)
        on = torch.sigmoid(rows[:, :, :-1].sum(dim=1) + self._hidden_biases())
        hidden = torch.nn.functional.pad((self.uniform(on) < on).float() - 0.5, (0, 1), value=1.0)
        # The candidates are drawn from q, so the factor q of p(v_k | h) is already accounted for.
        drawn = self.tensor(self._draw(_DRAWS))
        others = (hidden @ self._visible(drawn).flatten(0, 1).T).unflatten(1, drawn.shape)
        current = (rows * hidden[:, None]).sum(dim=2, keepdim=True)
        cumulative = torch.cat([others, current], dim=2).softmax(dim=2).cumsum(dim=2)
        chosen = (cumulative < self.uniform(current)).sum(dim=2)
        candidates = drawn.T.gather(0, chosen.clamp(max=_DRAWS - 1))
        return torch.where(chosen < _DRAWS, candidates, ngrams)

    def loss(self, ngrams: Codes) -> Tensor:
        data = self.tensor(ngrams)
        with torch.no_grad():
            reconstruction = self._reconstruct(data)
        return self._free_energy(data) - self._free_energy(reconstruction)

    def held_out(self) -> float:
        machine, differs = (
            Machine(**self.arrays()),
            (self._corrupted != self.held_out_ngrams).any(1),
        )
        preferred = machine(self.held_out_ngrams[differs]) > machine(self._corrupted[differs])
        return float(preferred.sum() / max(len(preferred), 1))

    def arrays(self) -> Arrays:
        """In the usual form, without centring: b = log q + a - sum over j of W_j / 2."""
        visible = self._visible.numpy()
        weights = visible[:, :-1]
        biases = self._log_unigram + visible[:, -1] - weights.sum(axis=1) / 2
        hidden_biases = self._hidden_biases.numpy().ravel()
        return Machine(weights, biases.astype(np.float32), hidden_biases)._asdict()


def _unigrams(job: Job, ngrams: LinkedNgrams) -> list[Doubles]:
    """The distribution of each group's words."""
    blocks, counts = job.corpus.training, np.full(ngrams.firsts[-1], 0.5)
    for block in blocks:
        np.add.at(counts, ngrams.of(block).ravel(), 1.0)
        job.progress("counting the links", len(block), blocks.pairs)
    return [group / group.sum() for group in np.split(counts, ngrams.firsts[1:-1])]


def train(job: Job) -> Arrays:
    aligner, aligner_arrays = train_aligner(job)
    ngrams, blocks = LinkedNgrams(aligner, job.options.history or HISTORY), job.corpus.training
    with single_threaded():
        [arrays] = job.fit({"rbm": RbmLearner(job, ngrams)}, job.epochs(_EPOCHS))
    sample = range(0, len(blocks), len(blocks) // _MEAN_BLOCKS + 1)
    machine = Machine(**arrays)
    mean = np.concatenate([machine(ngrams.of(blocks[block])) for block in sample]).mean()
    settings = {
        "history": np.array([ngrams.history], np.int32),
        "mean": np.array([mean], np.float32),
    }
    return aligner_arrays | arrays | settings
