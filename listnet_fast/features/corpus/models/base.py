"""What a model from a corpus is, once it has been trained."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ...._support.arrays import Doubles
from ..ragged import Pairs
from ..tensors import Tensors
from ..vocabulary import Vocabularies


class PairModel(ABC):
    """Scores pairs of a source and a hypothesis. Threads may share it."""

    width: ClassVar[int]  # its number of scores

    @abstractmethod
    def __init__(self, tensors: Tensors, vocabularies: Vocabularies) -> None:
        """Takes what its trainer returned. Tensors that do not fit are an `InputError`."""

    @abstractmethod
    def scores(self, pairs: Pairs) -> Doubles:
        """A row for each pair, whose bits do not depend on the other pairs."""
