"""A table of word translations in both directions, and the links that it gives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._kernels import word_alignment
from ...._kernels.numbering import Numbering
from ...._support.arrays import Codes, Doubles, Floats, Ints
from ..ragged import BACKWARD, DIRECTIONS, Pairs, key_of, parts_of
from ..tensors import ANY, Arrays, Tensors
from ..vocabulary import Vocabularies

SMOOTHING = 0.1  # the share of a word's probability that is its unigram probability
_NEGLIGIBLE = 1e-4  # a word pair that is less likely in both directions is not kept


class Alignment(NamedTuple):
    log_probabilities: Doubles  # by pair
    links: Codes  # by predicted word: the position of its likeliest partner, or -1


class Aligner(NamedTuple):
    """IBM model 1 or 2. _kernels/word_alignment.pyx has the formulas."""

    word_pairs: Numbering
    probabilities: dict[str, Floats]  # by direction and by the pair's number: t(predicted | given)
    diagonal: bool  # whether it is model 2
    vocabularies: Vocabularies

    @classmethod
    def load(cls, tensors: Tensors, vocabularies: Vocabularies, diagonal: bool = True) -> Aligner:
        sources = tensors.codes("sources", ANY, below=len(vocabularies.source))
        targets = tensors.codes("targets", len(sources), below=len(vocabularies.target))
        word_pairs, probabilities = Numbering(), {}
        word_pairs.add(key_of(sources, targets))
        tensors.require(len(word_pairs) == len(sources), "targets", "repeats a word pair")
        for direction in DIRECTIONS:
            table = tensors.floats(direction, len(sources))
            tensors.require((table >= 0).all(), direction, "has a negative probability")
            probabilities[direction] = np.append(np.float32(0), table)
        return cls(word_pairs, probabilities, diagonal, vocabularies)

    def arrays(self) -> Arrays:
        """Without the negligible word pairs, which are most of them."""
        tables = {direction: self.probabilities[direction][1:] for direction in DIRECTIONS}
        kept = np.flatnonzero(np.maximum(*tables.values()) >= _NEGLIGIBLE)
        sources, targets = parts_of(self.word_pairs.keys()[kept])
        tables = {direction: table[kept] for direction, table in tables.items()}
        return {"sources": sources, "targets": targets, **tables}

    def align(self, pairs: Pairs, direction: str) -> Alignment:
        return Alignment._make(
            word_alignment.align(
                self.word_pairs,
                *pairs.sides(direction),
                direction == BACKWARD,
                self.diagonal,
                self.probabilities[direction],
                self.vocabularies.sides(direction)[1].unigram,
                SMOOTHING,
            )
        )

    def partners(self, pairs: Pairs, direction: str) -> Codes:
        """The word that each predicted word is linked to, or NO_WORD."""
        given, predicted = pairs.sides(direction)
        links = self.align(pairs, direction).links.astype(np.int64)
        return given.windows(predicted.owners(), links, [0]).ravel()

    def affiliations(self, pairs: Pairs, direction: str) -> Ints:
        """A position on the given side for every predicted word (Devlin et al., 2014).

        A word without a link takes that of its nearest linked neighbour, right first. If no word
        of the sentence has one, the position is -1.
        """
        links, predicted = self.align(pairs, direction).links, pairs.sides(direction)[1]
        count, owners = len(links), predicted.owners()
        places = np.arange(count)
        left = np.maximum.accumulate(np.where(links >= 0, places, -1))
        right = np.minimum.accumulate(np.where(links >= 0, places, count)[::-1])[::-1]
        has_left, has_right = left >= predicted.bounds[owners], right < predicted.bounds[owners + 1]
        takes_right = has_right & ~(has_left & (places - left < right - places))
        nearest = np.select([takes_right, has_left], [right, left], places)
        positions: Ints = links[nearest].astype(np.int64)
        return positions
