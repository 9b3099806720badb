"""Expectation maximisation for IBM model 1 and then model 2, in both directions at once."""

from __future__ import annotations

import math

import numpy as np

from ...._kernels import word_alignment
from ...._support.arrays import Codes, Floats, Ints
from ...._support.parallel import each
from ....errors import note
from ..models.aligner import Aligner
from ..ragged import BACKWARD, DIRECTIONS, Pairs, parts_of
from ..tensors import Arrays, Tensors, prefixed
from .job import Advance, Job, Learner
from .word_pairs import word_pairs_of

ROUNDS = 5
_CACHED_BYTES = 128 << 20  # for the numbers of the first blocks' word pairs
_COUNT_BYTES = 512 << 20  # for all threads' counts together
_ENOUGH_HELD_OUT = 20  # pairs, to judge whether the sides belong together


class Em(Learner):
    """Counts are whole numbers, so the result does not depend on which thread adds which."""

    least_gain = 0.0  # links still improve when the perplexity hardly does

    def __init__(self, job: Job) -> None:
        self._job, self._blocks = job, job.corpus.training
        pairs = word_pairs_of(self._blocks, job.progress)
        self._given = dict(zip(DIRECTIONS, parts_of(pairs.keys()), strict=True))
        uniform = np.append(np.float32(0), np.ones(len(pairs), np.float32))
        probabilities = dict.fromkeys(DIRECTIONS, uniform)
        self.aligner = Aligner(pairs, probabilities, False, job.corpus.vocabularies)
        self._cached: dict[int, tuple[Pairs, Codes]] = {}
        self._room = _CACHED_BYTES

    def run_epoch(self, pace: float, advance: Advance) -> None:
        affordable = max(_COUNT_BYTES // (16 * len(self.aligner.word_pairs)), 1)
        workers = min(self._job.threads, affordable, len(self._blocks))
        shares = [range(first, len(self._blocks), workers) for first in range(workers)]
        counts = each(lambda share: self._expect(share, advance), shares, workers)

        def maximise(direction: str) -> Floats:
            total = counts[0][direction]
            for more in counts[1:]:
                total += more[direction]
            words = len(self.aligner.vocabularies.sides(direction)[0])
            return word_alignment.normalise(total, self._given[direction], words)

        tables = dict(zip(DIRECTIONS, each(maximise, DIRECTIONS, self._job.threads), strict=True))
        self.aligner = self.aligner._replace(probabilities=tables)

    def _expect(self, share: range, advance: Advance) -> dict[str, Ints]:
        word_pairs, probabilities, diagonal, _ = self.aligner
        counts = {direction: np.zeros(len(word_pairs) + 1, np.int64) for direction in DIRECTIONS}
        for block in share:
            pairs, numbers = self._cached.get(block) or self._look_up(block)
            for direction in DIRECTIONS:
                word_alignment.add_counts(
                    numbers,
                    *pairs.sides(direction),
                    direction == BACKWARD,
                    diagonal,
                    probabilities[direction],
                    counts[direction],
                )
            advance(len(pairs))
        return counts

    def _look_up(self, block: int) -> tuple[Pairs, Codes]:
        pairs = self._blocks[block]
        numbers = word_alignment.cells(self.aligner.word_pairs, pairs.source, pairs.target, False)
        if self._room > 0:
            self._room -= numbers.nbytes
            self._cached[block] = pairs, numbers
        return pairs, numbers

    def held_out(self) -> float:
        """Over the words of both sides."""
        pairs = self._job.corpus.held_out
        found = each(lambda way: self.aligner.align(pairs, way), DIRECTIONS, self._job.threads)
        log_probability = sum(alignment.log_probabilities.sum() for alignment in found)
        return math.exp(-log_probability / sum(len(alignment.links) for alignment in found))

    def arrays(self) -> Arrays:
        return dict(self.aligner.probabilities)  # an epoch makes new ones


def train(job: Job) -> Arrays:
    model1, model2 = _both_models(job, job.options.epochs or ROUNDS)
    return prefixed("model1", model1.arrays()) | prefixed("aligner", model2.arrays())


def train_aligner(job: Job) -> tuple[Aligner, Arrays]:
    """For the other kinds: model 2 exactly as their file will give it, and its part of the file."""
    arrays = _both_models(job, ROUNDS)[1].arrays()
    return Aligner.load(Tensors(arrays), job.corpus.vocabularies), prefixed("aligner", arrays)


def _both_models(job: Job, rounds: int) -> tuple[Aligner, Aligner]:
    em = Em(job)
    model1 = em.aligner._replace(probabilities=job.fit({"IBM model 1": em}, rounds)[0])
    em.aligner = model1._replace(diagonal=True)
    model2 = em.aligner._replace(probabilities=job.fit({"IBM model 2": em}, rounds)[0])
    _note_unrelated_sides(job)
    return model1, model2


def _note_unrelated_sides(job: Job) -> None:
    """A sentence must help to predict its translation, or the lines do not belong together."""
    pairs, (source, target) = job.corpus.held_out, job.corpus.vocabularies
    unigram = np.append(source.unigram[pairs.source.values], target.unigram[pairs.target.values])
    alone, aligned = math.exp(-np.log(unigram).mean()), job.results["IBM model 2"].value
    if len(pairs) >= _ENOUGH_HELD_OUT and aligned > 0.95 * alone:
        note(
            f"the two sides do not seem to translate each other: held-out words have perplexity "
            f"{aligned:.1f} given the other side, and {alone:.1f} without it. Look for a missing "
            "or extra line, or a file that was sorted"
        )
