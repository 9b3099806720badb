"""What every trainer is given, and the loop that runs epochs until held-out pairs show no gain."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from ...._support.parallel import each, thread_count
from ...._support.progress import Progress
from ....errors import ListnetError
from ..corpus import Corpus
from ..options import TrainingOptions
from ..tensors import Arrays

Item = TypeVar("Item")
Advance = Callable[[int], None]  # called with the number of pairs just learnt from

_WORDS_TO_LEARN_FROM = 100_000_000  # over all epochs, unless that would be fewer than two


class HeldOut(NamedTuple):
    """A result on the held-out pairs."""

    measure: str  # "perplexity" or "accuracy"
    value: float
    epoch: int

    @property
    def loss(self) -> float:
        return 1 - self.value if self.measure == "accuracy" else math.log(self.value)

    def __str__(self) -> str:
        number = f"{self.value:.1%}" if self.measure == "accuracy" else f"{self.value:.2f}"
        return f"{self.measure} {number}"


class Learner(ABC):
    """A model while it is trained."""

    measure: ClassVar[str] = "perplexity"
    least_gain: ClassVar[float] = 0.005  # an epoch that removes less of the loss has stalled
    patience: ClassVar[int] = 1  # the number of stalled epochs that ends training

    @abstractmethod
    def run_epoch(self, pace: float, advance: Advance) -> None:
        """One pass over the corpus. `pace` scales the learning rate, if there is one."""

    @abstractmethod
    def held_out(self) -> float:
        """Its `measure` on the held-out pairs."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """A copy of what it has learnt."""


class _Run:
    """One learner's best epoch so far. Each stalled epoch halves the pace of the next ones."""

    def __init__(self, name: str, learner: Learner) -> None:
        self.name, self.learner = name, learner
        self.epochs = self.stalls = 0
        self.best: HeldOut | None = None
        self.arrays: Arrays = {}

    def __str__(self) -> str:
        return self.name if self.best is None else f"{self.name} ({self.best})"

    def run_epoch(self, advance: Advance) -> None:
        self.epochs += 1
        self.learner.run_epoch(0.5**self.stalls, advance)
        result = HeldOut(self.learner.measure, self.learner.held_out(), self.epochs)
        least = math.inf if self.best is None else self.best.loss
        if not result.loss < least * (1 - self.learner.least_gain):
            self.stalls += 1
        if result.loss < least:
            self.best, self.arrays = result, self.learner.arrays()
        if self.best is None:
            raise ListnetError(f"the training of {self.name} diverged; try another --seed")


class Job:
    def __init__(self, corpus: Corpus, options: TrainingOptions, progress: Progress) -> None:
        self.corpus, self.options, self.progress = corpus, options, progress
        self.threads = thread_count(options.threads)
        self.results: dict[str, HeldOut] = {}  # by the name of each learner that has finished

    def random(self, stream: int = 0) -> np.random.Generator:
        """Random numbers that depend on the seed and `stream` alone."""
        return np.random.default_rng([self.options.seed, stream])

    def epochs(self, most: int) -> int:
        """Those asked for. Otherwise `most`, and fewer for a corpus of millions of words."""
        return self.options.epochs or max(min(most, _WORDS_TO_LEARN_FROM // self.corpus.words), 2)

    def fit(self, learners: dict[str, Learner], epochs: int) -> list[Arrays]:
        """Trains learners side by side, and returns what each had learnt at its best epoch."""
        runs = [_Run(name, learner) for name, learner in learners.items()]
        for epoch in range(1, epochs + 1):
            if active := [run for run in runs if run.stalls < run.learner.patience]:
                stage = f"epoch {epoch}: {', '.join(map(str, active))}"
                self.side_by_side(stage, _Run.run_epoch, active)
        self.results.update({run.name: run.best for run in runs if run.best is not None})
        return [run.arrays for run in runs]

    def side_by_side(
        self,
        stage: str,
        work: Callable[[Item, Advance], None],
        items: Sequence[Item],
        passes: int = 1,
    ) -> None:
        """Works on each item in a thread. The work makes so many passes over the corpus."""
        total, abandoned = passes * len(items) * self.corpus.training.pairs, False

        def advance(pairs: int) -> None:
            if abandoned:  # after Ctrl-C, the other thread must not work on for the whole epoch
                raise ListnetError("training was interrupted")
            self.progress(stage, pairs, total)

        try:
            each(lambda item: work(item, advance), items, self.threads)
        finally:
            abandoned = True
