"""How the text of one side becomes words, in the corpus and again in the lists."""

from __future__ import annotations

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.names import Names
from ..._kernels.words import count_words
from ..._support.arrays import offsets_of
from ..._support.members import Members
from ..._support.texts import Texts
from ..._support.tokenizers import Tokenizer, suitable_tokenizer
from ...errors import InputError, quoted
from ...formats.memory import without_markers
from ...lists.preprocessing import SUBWORD_MARKERS
from .ragged import Ragged

_SEGMENTED = 0.05  # the share of lines with a subword marker that shows them to be no strays


class Splitter(NamedTuple):
    """Undoes subword markers, composes accents with their letters, and tokenises."""

    tokenize: str
    lowercase: bool = False
    subwords: tuple[str, ...] = ()  # the markers to undo

    @classmethod
    def suiting(
        cls, sample: Texts, tokenize: str | None, lowercase: bool, subwords: str
    ) -> Splitter:
        """The options as given, and for those left open what suits a sample of the text."""
        markers = () if subwords == "keep" else SUBWORD_MARKERS
        if subwords == "auto":
            markers = tuple(marker for marker in markers if _is_segmented(sample, marker))
        if tokenize is None:
            sample = without_markers(sample, markers)
            tokenize = suitable_tokenizer(sample)
            if tokenize == "13a" and _is_tokenized(sample):
                tokenize = "none"
        return cls(tokenize, lowercase, markers)

    @classmethod
    def from_json(cls, data: Any) -> Splitter:
        members = Members(data, "the tokeniser", cls._fields)
        markers: tuple[str, ...] = members.get("subwords", ())
        for marker in markers:
            if marker not in SUBWORD_MARKERS:
                raise InputError(f"the subword marker {quoted(str(marker))} is unknown")
        return cls(members.get("tokenize", ""), members.get("lowercase", False), markers)

    def __call__(self, texts: Texts) -> Texts:
        """The texts with one space after each word."""
        if self.subwords:
            texts = without_markers(texts, self.subwords)
        return Tokenizer(self.tokenize, self.lowercase)(_composed(texts))


def single_words(words: Texts) -> Texts:
    """Each word of tokenised texts as a text of its own, with its space."""
    start = words.offsets[0]
    return Texts(words.data, start + np.append(0, np.flatnonzero(words.joined() == ord(" ")) + 1))


def numbered(words: Texts, names: Names) -> Ragged:
    """Tokenised texts as numbers in `names`, to which new words are added."""
    return Ragged(names.add(single_words(words)), offsets_of(count_words(words)))


def _composed(texts: Texts) -> Texts:
    if unicodedata.is_normalized("NFC", texts.joined().tobytes().decode()):
        return texts
    return Texts.of(unicodedata.normalize("NFC", text) for text in texts)


def _is_segmented(sample: Texts, marker: str) -> bool:
    shortened = np.diff(without_markers(sample, (marker,)).offsets) < np.diff(sample.offsets)
    return bool(shortened.mean() >= _SEGMENTED)


def _is_tokenized(sample: Texts) -> bool:
    """Whether commas and full stops stand alone more often than they end a word."""
    text = f" {' '.join(sample)} "
    return len(re.findall(r"\s[.,](?=\s)", text)) > len(re.findall(r"\S[.,]\s", text))
