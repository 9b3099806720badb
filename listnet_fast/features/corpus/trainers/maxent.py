"""Training for the classifiers of the two word lexicons."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from ...._kernels import maxent
from ...._support.arrays import Doubles, Flags
from ...._support.parallel import stream
from ..models.maxent import Examples
from ..ragged import Pairs
from ..tensors import Arrays
from .job import Advance, Job, Learner

_FEWEST_WEIGHTS, _MOST_WEIGHTS = 1 << 12, 1 << 25
_L2 = 0.001


class Labelled(NamedTuple):
    examples: Examples
    truths: Flags  # by candidate
    importances: Doubles  # by candidate: how much its loss counts


class Classifiers(Learner):
    """Adagrad (Duchi, Hazan and Singer, 2011), one example at a time, so on one thread."""

    patience = 2
    rate: ClassVar[float]
    first_square: ClassVar[float]  # damps a weight's first steps, so one example cannot set it
    weights_per_word: ClassVar[int]  # the size of the hashed table, by that of the corpus

    def __init__(self, job: Job) -> None:
        self._job, self._random = job, job.random()
        size = 1 << (self.weights_per_word * job.corpus.words).bit_length()
        self._weights = np.zeros(np.clip(size, _FEWEST_WEIGHTS, _MOST_WEIGHTS), np.float32)
        self._squares = np.full_like(self._weights, self.first_square)
        self._held_out = self.labelled(job.corpus.held_out, self._random)

    @abstractmethod
    def labelled(self, pairs: Pairs, random: np.random.Generator) -> Labelled:
        """The examples of these pairs. Any thread may ask for them."""

    def run_epoch(self, pace: float, advance: Advance) -> None:
        def prepare(task: tuple[Pairs, np.random.Generator]) -> tuple[int, Labelled]:
            return len(task[0]), self.labelled(*task)

        for part in self._job.corpus.training.shuffled(self._random):
            blocks = list(part.blocks())
            tasks = list(zip(blocks, self._random.spawn(len(blocks)), strict=True))
            for pairs, labelled in stream(prepare, tasks, min(self._job.threads, 2)):
                maxent.descend(*labelled, self._weights, self._squares, pace * self.rate, _L2)
                advance(pairs)

    def held_out(self) -> float:
        """exp of the log loss for each true candidate."""
        examples, truths, importances = self._held_out
        scores = maxent.scores(examples, self._weights)
        if examples.exclusive:
            losses = -scores * truths
        else:
            losses = np.logaddexp(0, np.where(truths, -scores, scores))
        return float(np.exp((losses * importances).sum() / truths.sum()))

    def arrays(self) -> Arrays:
        return {"weights": self._weights.astype(np.float16)}  # the table is most of the file
