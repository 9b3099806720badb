"""Trains SOUL: one epoch with the rare words merged, then their clustering, then the whole tree."""

from __future__ import annotations

import numpy as np

from ...._support.arrays import Codes, Floats
from ..models.network import Ngrams
from ..models.soul import BRANCHES, FREQUENT, Tree, rare_words
from ..tensors import Arrays
from .clustering import clustered_order
from .job import Advance, Job
from .network import NetworkLearner, both_directions, fit_both
from .pytorch import Tensor, single_threaded, torch


class SoulLearner(NetworkLearner):
    """Until `grow_tree` is called, all rare words are one unit of the only softmax."""

    def __init__(self, job: Job, ngrams: Ngrams) -> None:
        super().__init__(job, ngrams)
        words = len(self.unigram)
        self._leaves = np.zeros(0, np.int32)
        merged = np.minimum(np.arange(words), FREQUENT)
        flat = Tree.of(merged[-1] + 1, self._leaves)
        self._plant(flat._replace(paths=merged[:, None]))

    def _plant(self, tree: Tree) -> None:
        """Starts an output layer whose biases give the unigram distribution."""
        self._tree = tree
        masses = np.zeros(len(tree.starts))
        masses[tree.paths[:FREQUENT, 0]] = self.unigram[:FREQUENT]
        np.add.at(masses, tree.paths[FREQUENT:], self.unigram[FREQUENT:, None])
        self.output = self.output_table(np.log(masses))

    def grow_tree(self, advance: Advance) -> None:
        """Learns for one epoch, and puts rare words with like contexts in one class."""
        self.run_epoch(1, advance)
        order = clustered_order(self._rare_embeddings(advance), BRANCHES)
        self._leaves = np.argsort(order).astype(np.int32)
        merged = self.tables.pop().values
        self._plant(Tree.of(len(self.unigram), self._leaves))
        self.output.values[:FREQUENT] = merged[:FREQUENT]
        # Each class starts with the weights of all rare words, and with its share of their bias.
        classes = slice(FREQUENT, self._tree.stops[0])
        self.output.values[classes] += merged[FREQUENT]
        self.output.values[classes, -1] -= np.log(self.unigram[FREQUENT:].sum())

    def _rare_embeddings(self, advance: Advance) -> Floats:
        """The direction of the mean hidden vector from which each rare word is predicted."""
        sums = torch.zeros(rare_words(len(self.unigram)), self.units + 1, device=self.device)
        with torch.no_grad():
            for ngrams in self.batches(advance):
                rare = ngrams[ngrams[:, -1] >= FREQUENT]
                sums.index_add_(0, self.tensor(rare[:, -1] - FREQUENT), self.hidden(rare))
        means = sums.div_(sums[:, -1:].clamp(min=1))  # in place, since it is as large as the model
        centred = means.sub_(means.mean(dim=0))
        embeddings: Floats = torch.nn.functional.normalize(centred, out=centred).cpu().numpy()
        return embeddings

    def log_probabilities(self, hidden: Tensor, words: Codes) -> Tensor:
        paths, starts, stops = self._tree
        cross_entropy = torch.nn.functional.cross_entropy
        scores = hidden @ self.output(self.tensor(np.arange(stops[0]))).T
        losses = cross_entropy(scores, self.tensor(paths[words, 0]), reduction="none")
        rare = np.flatnonzero(words >= FREQUENT)
        for nodes in paths[words[rare], 1:].T:
            siblings = starts[nodes, None] + np.arange(BRANCHES)
            is_missing = siblings >= stops[nodes, None]  # the last class may not be full
            rows = self.output(self.tensor(np.where(is_missing, 0, siblings)))
            scores = (rows * hidden[self.tensor(rare), None]).sum(dim=2)
            scores = scores + self.tensor(np.where(is_missing, -np.inf, 0.0))
            within = cross_entropy(scores, self.tensor(nodes - starts[nodes]), reduction="none")
            losses = losses.index_add(0, self.tensor(rare), within)
        return -losses

    def loss(self, ngrams: Codes) -> Tensor:
        return -self.log_probabilities(self.hidden(ngrams), ngrams[:, -1]).sum()

    def arrays(self) -> Arrays:
        return super().arrays() | {"leaves": self._leaves}


def train(job: Job) -> Arrays:
    directions, arrays = both_directions(job)
    with single_threaded():
        learners = [SoulLearner(job, ngrams) for ngrams in directions]
        with_classes = [learner for learner in learners if rare_words(len(learner.unigram))]
        job.side_by_side("clustering the words", SoulLearner.grow_tree, with_classes, passes=2)
        return arrays | fit_both(job, learners)
