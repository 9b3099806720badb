"""The length of a hypothesis, and the features that divide by a length."""

from __future__ import annotations

import numpy as np

from .._kernels.words import count_words
from .._support.arrays import Doubles, Ints
from ..formats.batch import Batch
from ..formats.schema import TOTAL, ColumnGroup, Schema, width_of
from . import PREFIXES
from .base import Context, Feature

PER_TOKEN = PREFIXES["per-token"]


def _lengths(batch: Batch, context: Context) -> Ints:
    """A column with each row's number of words."""
    return count_words(batch.words(context.tokenizer).texts).take(batch.text_of)[:, None]


class Length(Feature):
    def compute(self, batch: Batch, context: Context) -> Ints:
        return _lengths(batch, context)


class LengthDeviation(Feature):
    """|length - the list's median length|. A text that is cut short or runs on stands out."""

    def compute(self, batch: Batch, context: Context) -> Doubles:
        lengths, sizes = _lengths(batch, context)[:, 0], np.diff(batch.bounds)
        ordered = lengths[np.lexsort((lengths, np.repeat(np.arange(len(batch)), sizes)))]
        starts = batch.bounds[:-1]
        medians = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
        deviations: Doubles = np.abs(lengths - np.repeat(medians, sizes))[:, None]
        return deviations


class LengthRatio(Feature):
    def needs(self, schema: Schema) -> set[str]:
        return {"sources"}

    def compute(self, batch: Batch, context: Context) -> Doubles:
        source = np.maximum(count_words(context.source_words(batch).texts), 1)
        by_row = np.repeat(source, np.diff(batch.bounds)).astype(np.float64)
        return _lengths(batch, context) / by_row[:, None]


class PerToken(Feature):
    """Each dense score over the length. The total stands in for lists that have no other score."""

    def needs(self, schema: Schema) -> set[str]:
        return set() if schema.groups else {"total"}

    def columns(self, schema: Schema) -> tuple[ColumnGroup, ...]:
        scores = schema.groups or (ColumnGroup(TOTAL),)
        return tuple(ColumnGroup(PER_TOKEN + group.name, group.width) for group in scores)

    def compute(self, batch: Batch, context: Context) -> Doubles:
        groups = context.schema.groups
        scores = batch.dense[:, : width_of(groups)] if groups else self.totals(batch)[:, None]
        return scores / np.maximum(_lengths(batch, context), 1)
