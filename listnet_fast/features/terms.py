"""Sparse counts of words, of word pairs, and of words paired with those of the source."""

from __future__ import annotations

from .._kernels import terms
from ..formats.batch import Batch
from ..formats.schema import Schema
from .base import Context, Feature, SparseRows


class Terms(Feature):
    """A term that all hypotheses of a list have equally often ranks nothing, and is left out."""

    width = 0

    def compute(self, batch: Batch, context: Context) -> SparseRows:
        words = batch.words(context.tokenizer)
        return SparseRows(terms.count(words, self.spec.kind, batch.names), batch.text_of)


class Lexicon(Terms):
    """A discriminative word lexicon (Mauser et al., 2009)."""

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"}

    def compute(self, batch: Batch, context: Context) -> SparseRows:
        words, sources = batch.words(context.tokenizer), context.source_words(batch)
        return SparseRows(
            terms.count(words, "lexicon", batch.names, sources=sources), batch.text_of
        )
