"""The weighted sum of the features. Every other scorer adds something to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from .._kernels import passes, screen
from .._kernels.names import Names
from .._support.arrays import Doubles, Ints
from .._support.members import Members
from .._support.texts import Texts
from ..errors import InputError, counted
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup, places
from ..lists.shard import Shard

Weights = Mapping[str, float | list[float]]  # a list for a feature with several values
# Each row's score; minus infinity for one with a filler, or an infinite value that counts.
BatchScorer = Callable[[Batch], Doubles]


class WeightTable:
    """Named weights, prepared once so that no later step takes longer for there being many."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        single = {name: value for name, value in weights.items() if not isinstance(value, list)}
        self._names, self._numbers = Texts.of(single), Names()
        self._numbers.add(self._names)
        self._wide = [name for name in weights.keys() - single.keys() if np.any(weights[name])]
        self._values = np.array([*single.values(), 0.0])  # the last is for names that it lacks

    def has_prefix(self, prefix: str) -> bool:
        """Whether a name that starts so has a weight other than 0."""
        single = self._values[:-1][self._names.start_with(prefix)]
        return bool(single.any()) or any(name.startswith(prefix) for name in self._wide)

    def of_columns(self, groups: Sequence[ColumnGroup]) -> Doubles:
        columns = [np.zeros(0)]
        for group in groups:
            columns.append(np.ravel(self.weights.get(group.name, np.zeros(group.width))))
            if len(columns[-1]) != group.width:
                found = counted(group.width, "value")
                raise InputError(f"{group.name} has {found}, expected {len(columns[-1])}")
        return np.concatenate(columns, dtype=np.float64)

    def of_names(self, names: Names) -> Doubles:
        return self._values.take(self._numbers.find(names.texts()))


class Scorer:
    """score = w . x. A model keeps the weights w by name, and its scorer all other parameters.

    A shard stores each value less some value of its own list, which a weighted sum does not
    notice. So that training and rescoring agree, any other scorer must see its inputs only
    relative to their list, such as less their mean.
    """

    kind: ClassVar[str] = "linear"
    members: ClassVar[tuple[str, ...]] = ()  # those of the model file that hold its parameters
    inputs: tuple[ColumnGroup, ...] = ()  # the features that it reads even if their weight is 0

    def bind(self, weights: WeightTable, groups: Sequence[ColumnGroup]) -> BatchScorer:
        """The scores of batches that have these dense columns."""
        dense = weights.of_columns(groups)

        weighted, inputs = dense != 0, places(self.inputs)
        for name, place in places(groups).items():
            weighted[place] |= name in inputs

        def scores(batch: Batch) -> Doubles:
            sums = screen.dense_scores(batch.dense, dense, batch.usable(weighted))
            if batch.sparse is not None:
                screen.add_sparse_scores(batch.sparse, weights.of_names(batch.names), sums)
            return sums

        return scores

    def best_rows(self, shard: Shard, weights: Doubles) -> Ints:
        """The row of each list with the highest score, for weights on the shard's scale."""
        return passes.best_rows(shard, weights)

    def to_json(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_json(cls, members: Members, weights: Weights) -> Scorer:
        return cls()
