"""Trains the layers that NCE and SOUL share, in both directions."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Codes, Floats
from ..models.network import Ngrams
from ..ragged import BACKWARD, DIRECTIONS, FORWARD
from ..tensors import Array, Arrays, prefixed
from .descent import HISTORY, NgramLearner
from .ibm import train_aligner
from .job import Job
from .pytorch import Tensor, torch
from .table import Table

_WINDOW = 3
_EPOCHS = 12
_EMBEDDING_RATE = 0.1
_LAYER_RATE = 0.55  # over the root of a layer's number of inputs, so that it suits any width
_EMBEDDING_DEVIATION = 0.3
# The linked word's embedding is multiplied by this, so that it is learnt from first. Otherwise the
# network explains a rare word by the chance neighbours that it had in the corpus.
_LINK_GAIN = 3.0


class Sizes(NamedTuple):
    embedding: int
    hidden: int
    dropout: float  # of the hidden units, and of the context's words other than the linked one


def sizes_for(job: Job) -> Sizes:
    """Those asked for, or else larger ones for a larger corpus."""
    words = job.corpus.words
    if words < 2_000_000:
        usual = Sizes(32, 128, 0.1)
    elif words < 20_000_000:
        usual = Sizes(64, 256, 0.1)
    else:
        usual = Sizes(96, 512, 0.05)
    options = job.options
    return Sizes(
        options.embedding or usual.embedding, options.hidden or usual.hidden, usual.dropout
    )


class NetworkLearner(NgramLearner):
    """A subclass adds `output`, whose rows are a unit's weights and last its bias."""

    output: Table

    def __init__(self, job: Job, ngrams: Ngrams) -> None:
        super().__init__(job, ngrams.of, DIRECTIONS.index(ngrams.direction))
        self.unigram = job.corpus.vocabularies.sides(ngrams.direction)[1].unigram
        size, self.units, self._dropout = sizes_for(job)
        inputs = ngrams.places * size
        self._is_link = np.arange(ngrams.places) == ngrams.history + ngrams.window
        embeddings = self.normal(_EMBEDDING_DEVIATION, ngrams.inputs, size)
        self._embeddings = self.table(embeddings, _EMBEDDING_RATE)
        rate = _LAYER_RATE * inputs**-0.5
        self._weights = self.table(self.normal(inputs**-0.5, self.units, inputs), rate)
        self._biases = self.table(np.zeros((1, self.units)), rate)

    @abstractmethod
    def log_probabilities(self, hidden: Tensor, words: Codes) -> Tensor:
        """Normalised over the whole vocabulary."""

    def output_table(self, biases: Array) -> Table:
        rows = np.zeros((len(biases), self.units + 1), np.float32)
        rows[:, -1] = biases
        return self.table(rows, _LAYER_RATE * self.units**-0.5)

    def hidden(self, ngrams: Codes) -> Tensor:
        """The hidden vectors, each followed by a 1 for the bias."""
        gains = np.where(self._is_link, _LINK_GAIN, self._kept(len(ngrams), len(self._is_link)))
        inputs = self._embeddings(self.tensor(ngrams[:, :-1])) * self.tensor(gains[:, :, None])
        hidden = torch.addmm(self._biases(), inputs.flatten(1), self._weights().T).relu()
        hidden = hidden * self.tensor(self._kept(*hidden.shape))
        return torch.nn.functional.pad(hidden, (0, 1), value=1.0)

    def _kept(self, rows: int, columns: int) -> Floats:
        """Factors for dropout, whose mean is 1. Outside training they are all 1."""
        if not torch.is_grad_enabled():
            return np.ones((1, columns), np.float32)
        is_kept = self.random.random((rows, columns), np.float32) >= self._dropout
        return is_kept * np.float32(1 / (1 - self._dropout))

    def held_out(self) -> float:
        with torch.no_grad():
            total = sum(
                self.log_probabilities(self.hidden(ngrams), ngrams[:, -1]).sum().item()
                for ngrams in self.held_out_batches()
            )
        return float(np.exp(-total / len(self.held_out_ngrams)))

    def arrays(self) -> Arrays:
        weights, output = self._weights.numpy(), self.output.numpy()
        weights.reshape(self.units, len(self._is_link), -1)[:, self._is_link] *= _LINK_GAIN
        return {
            "embeddings": self._embeddings.numpy(),
            "hidden_weights": weights,
            "hidden_biases": self._biases.numpy().ravel(),
            "output_weights": output[:, :-1],
            "output_biases": output[:, -1],
        }


def both_directions(job: Job) -> tuple[list[Ngrams], Arrays]:
    """The n-grams of each direction, and the arrays that describe them in the file."""
    aligner, arrays = train_aligner(job)
    history = job.options.history or HISTORY
    window = _WINDOW if job.options.window is None else job.options.window
    ngrams = [Ngrams(aligner, direction, history, window) for direction in DIRECTIONS]
    return ngrams, arrays | {"context": np.array([history, window], np.int32)}


def fit_both(job: Job, learners: Sequence[NetworkLearner]) -> Arrays:
    """Trains one network for each direction."""
    names = [f"{job.options.kind} {direction}" for direction in DIRECTIONS]
    forward, backward = job.fit(dict(zip(names, learners, strict=True)), job.epochs(_EPOCHS))
    return prefixed(FORWARD, forward) | prefixed(BACKWARD, backward)
