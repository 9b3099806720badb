"""Stochastic gradient descent over the n-grams of a corpus, for NCE, SOUL and the RBM."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from ...._support.arrays import Codes
from ..ragged import Pairs
from ..tensors import Array
from .job import Advance, Job, Learner
from .pytorch import Tensor, device_of, torch
from .table import Table

HISTORY = 3  # the words before the predicted one, unless the options say otherwise
_SMALL_BATCH, _LARGE_BATCH = 256, 512
_FEW_WORDS = 500_000  # such a corpus needs the further steps that small batches give


class NgramLearner(Learner):
    """Minimises a loss over batches of n-grams."""

    patience = 3

    def __init__(self, job: Job, ngrams_of: Callable[[Pairs], Codes], stream: int) -> None:
        self.job, self.ngrams_of, self.random = job, ngrams_of, job.random(stream)
        self.device = device_of(job.options.device)
        self.tables: list[Table] = []
        self.held_out_ngrams = ngrams_of(job.corpus.held_out)
        self.batch = _SMALL_BATCH if job.corpus.words < _FEW_WORDS else _LARGE_BATCH

    @abstractmethod
    def loss(self, ngrams: Codes) -> Tensor:
        """The sum over a batch."""

    def tensor(self, array: Array) -> Tensor:
        """On the device, as 32-bit floats or 64-bit indices."""
        dtype = torch.float32 if array.dtype.kind == "f" else torch.int64
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def table(self, values: Array, rate: float) -> Table:
        """New parameters, which every step will update."""
        self.tables.append(Table(self.tensor(values.astype(np.float32)), rate))
        return self.tables[-1]

    def normal(self, deviation: float, *shape: int) -> Array:
        return deviation * self.random.standard_normal(shape, np.float32)

    def uniform(self, like: Tensor) -> Tensor:
        return self.tensor(self.random.random(like.shape, np.float32))

    def batches(self, advance: Advance) -> Iterator[Codes]:
        """The n-grams of the corpus in random order."""
        for part in self.job.corpus.training.shuffled(self.random):
            ngrams = np.concatenate([self.ngrams_of(block) for block in part.blocks()])
            count = len(ngrams) // self.batch + 1
            shares = np.diff(np.arange(count + 1) * len(part) // count).tolist()
            order = self.random.permutation(len(ngrams))
            for rows, pairs in zip(np.array_split(order, count), shares, strict=True):
                yield ngrams[rows]
                advance(pairs)

    def held_out_batches(self) -> list[Codes]:
        return np.array_split(self.held_out_ngrams, len(self.held_out_ngrams) // self.batch + 1)

    def run_epoch(self, pace: float, advance: Advance) -> None:
        torch.set_num_threads(1)  # OpenMP keeps this setting for each thread
        with torch.enable_grad():
            for ngrams in self.batches(advance):
                self.loss(ngrams).backward()
                for table in self.tables:
                    table.step(pace)
