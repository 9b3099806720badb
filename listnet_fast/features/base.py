"""What a built-in feature is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from .._support.arrays import Doubles
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup


class Context(NamedTuple):
    """What a feature may know about the lists."""

    groups: tuple[ColumnGroup, ...]  # the first dense columns of a batch: those from files
    tokenizer: Tokenizer
    source_tokenizer: Tokenizer
    total_sign: int = 1  # -1 if the decoder's total is a cost


class Feature(ABC):
    """Computed from one list alone, in the same way for training and for rescoring."""

    groups: tuple[ColumnGroup, ...] = ()  # the dense columns that it fills
    uses_total = False
    uses_sources = False

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def add(self, batch: Batch, columns: Doubles) -> None:
        """Fills its `columns` of `batch.dense`, or extends `batch.sparse` and `batch.names`."""

    def source_words(self, batch: Batch) -> TextLists:
        assert batch.sources is not None
        return self.context.source_tokenizer.groups(batch.sources)

    def totals(self, batch: Batch) -> Doubles:
        if batch.tally["no_total"]:
            raise InputError(f"{self.groups[0].name} uses the total, which some lines lack")
        return batch.dense[:, -1]
