"""The length of a hypothesis, and the features that divide by a length."""

from __future__ import annotations

import numpy as np

from .._kernels.words import count_words
from .._support.arrays import Doubles, Ints
from ..formats.batch import Batch
from ..formats.schema import TOTAL, ColumnGroup
from .base import Context, Feature

LENGTH = "@length"
PER_TOKEN = "@per-token-"


def _lengths(batch: Batch, context: Context) -> Ints:
    return count_words(batch.words(context.tokenizer).texts)[batch.text_of]


class Length(Feature):
    groups = (ColumnGroup(LENGTH),)

    def add(self, batch: Batch, columns: Doubles) -> None:
        columns[:, 0] = _lengths(batch, self.context)


class LengthRatio(Feature):
    groups = (ColumnGroup("@length-ratio"),)
    uses_sources = True

    def add(self, batch: Batch, columns: Doubles) -> None:
        source = np.maximum(count_words(self.source_words(batch).texts), 1)
        columns[:, 0] = _lengths(batch, self.context) / np.repeat(source, np.diff(batch.bounds))


class PerToken(Feature):
    """Each dense score over the length. The total stands in for lists that have no other score."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.uses_total = not context.groups
        scores = context.groups or (ColumnGroup(TOTAL),)
        self.groups = tuple(ColumnGroup(PER_TOKEN + group.name, group.width) for group in scores)

    def add(self, batch: Batch, columns: Doubles) -> None:
        scores = self.totals(batch)[:, None] if self.uses_total else batch.dense
        lengths = np.maximum(_lengths(batch, self.context), 1)
        columns[:] = scores[:, : columns.shape[1]] / lengths[:, None]
