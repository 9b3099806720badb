"""The length of a hypothesis."""

from __future__ import annotations

from .._kernels.words import count_words
from ..arrays import Doubles
from ..formats.batch import Batch
from ..formats.schema import Group
from .base import Feature

LENGTH = "@length"


class Length(Feature):
    groups = (Group(LENGTH),)

    def add(self, batch: Batch, columns: Doubles) -> None:
        columns[:, 0] = count_words(batch.words(self.context.tokenizer).texts)[batch.text_of]
