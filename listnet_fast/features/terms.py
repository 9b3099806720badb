"""Sparse counts of words, of word pairs, and of words paired with those of the source."""

from __future__ import annotations

from typing import ClassVar

from .._kernels import terms
from .._support.arrays import Doubles
from ..formats.batch import Batch, Sparse
from .base import Feature


class Words(Feature):
    """A term that all hypotheses of a list have equally often ranks nothing, and is left out."""

    kind: ClassVar[str] = "words"

    def add(self, batch: Batch, columns: Doubles) -> None:
        sources = self.source_words(batch) if self.uses_sources else None
        words = batch.words(self.context.tokenizer)
        counts = terms.count(words, self.kind, batch.names, sources=sources)
        rows = terms.extended(batch.sparse or Sparse.empty(len(columns)), counts, batch.text_of)
        batch.sparse = Sparse(*rows, len(batch.names))


class Bigrams(Words):
    kind = "bigrams"


class Lexicon(Words):
    """A discriminative word lexicon (Mauser et al., 2009)."""

    kind = "lexicon"
    uses_sources = True
