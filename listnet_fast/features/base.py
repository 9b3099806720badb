"""What a built-in feature is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..arrays import Doubles
from ..formats.batch import Batch
from ..formats.schema import Group
from ..texts import Tokenizer


class Context(NamedTuple):
    """What a feature may know about the lists."""

    groups: tuple[Group, ...]  # the first dense columns of a batch: those from files
    has_total: bool  # whether the last column holds the decoder's total
    has_sources: bool
    tokenizer: Tokenizer


class Feature(ABC):
    """Computed from one list alone, in the same way for training and for rescoring."""

    groups: tuple[Group, ...] = ()  # the dense columns that it fills

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def add(self, batch: Batch, columns: Doubles) -> None:
        """Fills its `columns` of `batch.dense`, or extends `batch.sparse` and `batch.names`."""
