"""Sparse counts of words, of word pairs, and of words paired with those of the source."""

from __future__ import annotations

import numpy as np

from .._kernels import terms
from .._kernels.names import Names
from .._kernels.words import count_words
from .._support.arrays import Ints
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.schema import Schema
from .base import Context, Feature, SparseRows


class Terms(Feature):
    """A term that all hypotheses of a list have equally often ranks nothing, and is left out."""

    width = 0

    def compute(self, batch: Batch, context: Context) -> SparseRows | None:
        kind = self.spec.kind
        if kind != "chars" and {"words", "bigrams"} <= context.kinds:  # it is quicker to count both
            if kind == "bigrams":
                return None
            kind = "words,bigrams"
        words = batch.words(context.tokenizer)
        return SparseRows(terms.count(words, kind, batch.names), batch.text_of)


class Lexicon(Terms):
    """A discriminative word lexicon (Mauser et al., 2009)."""

    def needs(self, schema: Schema) -> set[str]:
        return {"sources"}

    def expansion(self, source: Source) -> Ints:
        """Every word of a hypothesis gives an entry for each word of the source."""
        assert source.source_sentences is not None
        texts = source.source_sentences.texts
        return 1 + count_words(Tokenizer(suitable_tokenizer(texts))(texts))

    def compute(self, batch: Batch, context: Context) -> SparseRows:
        words, sources = batch.words(context.tokenizer), context.source_words(batch)
        if context.reserve is not None:
            context.reserve(_pairs_of_longest_list(words, sources))
        return SparseRows(
            terms.count(words, "lexicon", batch.names, sources=sources), batch.text_of
        )


def _pairs_of_longest_list(words: TextLists, sources: TextLists) -> int:
    sizes = _bytes_by_list(words) * _bytes_by_list(sources)
    longest, targets, partners = int(sizes.argmax()), Names(), Names()
    terms.count(words.part(longest, longest + 1), "words", targets)
    terms.count(sources.part(longest, longest + 1), "words", partners, varying=False)
    return len(targets) * len(partners)


def _bytes_by_list(texts: TextLists) -> Ints:
    return np.diff(texts.texts.offsets[texts.bounds])
