"""The words that a model knows, and what stands for the others."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._kernels.names import Names
from ..._kernels.numbering import Numbering
from ..._kernels.words import SLACK
from ..._support.arrays import Codes, Doubles, Ints
from ..._support.texts import Texts
from .ragged import COPIED, FORWARD, RESERVED, UNKNOWN, Pairs, Ragged
from .splitting import single_words
from .tensors import ANY, Arrays, Tensors


class Vocabulary:
    """One side's words, commonest first. Their numbers follow the RESERVED ones.

    `counts` are by number; that of NO_WORD is the number of sentences.
    """

    def __init__(self, words: Texts, counts: Ints) -> None:
        self._names = Names()
        self._names.add(words)
        self.counts = counts
        self.unigram: Doubles = (counts + 0.5) / (counts + 0.5).sum()

    @classmethod
    def load(cls, tensors: Tensors) -> Vocabulary:
        text, counts = tensors.bytes("words"), tensors.ints("counts", ANY)
        data = np.append(text, np.zeros(SLACK, np.uint8))
        tensors.require((counts >= 0).all(), "counts", "has a negative value")
        vocabulary = cls(single_words(Texts(data, np.array([0, len(text)]))), counts)
        one_each = RESERVED + len(vocabulary._names) == len(counts)
        tensors.require(one_each, "words", "does not have one word for each count")
        return vocabulary

    def arrays(self) -> Arrays:
        return {"words": self._names.texts().joined(), "counts": self.counts}

    def __len__(self) -> int:
        return len(self.counts)

    def numbers(self, words: Texts) -> Codes:
        """Of single words, each with its space."""
        found = self._names.find(words)
        return np.where(found < 0, np.int32(UNKNOWN), found + RESERVED)


class Vocabularies(NamedTuple):
    source: Vocabulary
    target: Vocabulary

    def sides(self, direction: str) -> tuple[Vocabulary, Vocabulary]:
        """That of the given side and that of the predicted one."""
        return (self.source, self.target) if direction == FORWARD else (self.target, self.source)


def renumbered(pairs: Pairs, source_numbers: Codes, target_numbers: Codes) -> Pairs:
    """From one numbering of all words, which both sides share, to those of the vocabularies."""
    return Pairs(
        _renumbered(pairs.source, source_numbers, pairs.target),
        _renumbered(pairs.target, target_numbers, pairs.source),
    )


def _renumbered(side: Ragged, numbers: Codes, other_side: Ragged) -> Ragged:
    words = numbers[side.values]
    unknown = np.flatnonzero(words == UNKNOWN)
    if len(unknown):
        sought = Numbering()
        places = sought.add(side.keys()[unknown])
        is_copied = np.zeros(len(sought) + 1, np.bool_)
        is_copied[sought.find(other_side.keys())] = True
        words[unknown[is_copied[places]]] = COPIED
    return Ragged(words, side.bounds)
