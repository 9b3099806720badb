"""Sparse counts of words, of word pairs, and of words paired with those of the source."""

from __future__ import annotations

import numpy as np

from .._kernels import terms
from .._kernels.names import Names
from .._kernels.words import count_words
from .._support.arrays import Codes, Doubles, Floats, Ints
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.schema import Schema
from .base import Context, Feature, SparseRows

_BOTH = "words,bigrams"


def _has_both(context: Context) -> bool:
    return {"words", "bigrams"} <= context.kinds


def _words_and_bigrams(batch: Batch, context: Context) -> tuple[Ints, Codes, Floats]:
    """Their counts in each text. Counting them together, and once for all who ask, is quicker."""
    if _BOTH not in batch.counted:
        names = batch.names if _has_both(context) else Names()
        batch.counted[_BOTH] = terms.count(batch.words(context.tokenizer), _BOTH, names)
    return batch.counted[_BOTH]


class Terms(Feature):
    """A term that all hypotheses of a list have equally often ranks nothing, and is left out."""

    width = 0

    def compute(self, batch: Batch, context: Context) -> SparseRows | None:
        kind = self.spec.kind
        if kind == "chars" or not _has_both(context):
            counts = terms.count(batch.words(context.tokenizer), kind, batch.names)
            return SparseRows(counts, batch.text_of)
        if kind == "bigrams":  # which come with the words
            return None
        return SparseRows(_words_and_bigrams(batch, context), batch.text_of)


class Agreement(Feature):
    """How far the list shares those words and bigrams of a hypothesis that it disagrees on.

    With m the lesser of a term's count and its mean count, the columns are the sums of m: as it is,
    with its fraction squared, and with the root of its fraction. So a tuner can learn any curve
    from the share of the list that has a term to the chance that it is right.
    """

    width = 3

    def compute(self, batch: Batch, context: Context) -> Doubles:
        votes = np.bincount(batch.text_of, batch.votes()).astype(np.float64)
        counts = _words_and_bigrams(batch, context)
        return terms.agreement(counts, batch.texts.bounds, votes).take(batch.text_of, axis=0)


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
