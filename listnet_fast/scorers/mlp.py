"""A scorer with one hidden layer beside the linear weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._kernels.network import network_choices
from .._support.arrays import Doubles, Flags, Ints
from .._support.members import Members, is_finite_number
from .._support.texts import Texts
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup, places
from ..lists.shard import Shard
from . import MAX_UNITS
from .linear import BatchScorer, Scorer, Weights, WeightTable


class Network(Scorer):
    """score = w . x + output . softsign((x - mean) @ hidden + bias)

    x holds the dense features on their own scale, and `mean` is their mean over the list.
    `hidden` has a row for each column of the `inputs`, and a column for each unit.
    """

    kind = "mlp"
    members = ("network",)

    def __init__(
        self, inputs: tuple[ColumnGroup, ...], hidden: Doubles, bias: Doubles, output: Doubles
    ) -> None:
        self.inputs, self.hidden, self.bias, self.output = inputs, hidden, bias, output

    def bind(self, weights: WeightTable, groups: Sequence[ColumnGroup]) -> BatchScorer:
        linear = super().bind(weights, groups)

        def scores(batch: Batch) -> Doubles:
            sums = linear(batch)
            x = _centred(self._inputs(batch, groups), batch.bounds, sums > -np.inf)
            with np.errstate(all="ignore"):
                z = np.einsum("rf,fh->rh", x, self.hidden) + self.bias
                added: Doubles = np.einsum("rh,h->r", z / (1 + np.abs(z)), self.output)
            return np.where(np.isnan(added), -np.inf, sums + added)

        return scores

    def best_rows(self, shard: Shard, weights: Doubles) -> Ints:
        return network_choices(shard, weights, self)

    def _inputs(self, batch: Batch, groups: Sequence[ColumnGroup]) -> Doubles:
        """A feature that was stored densely in training may be sparse here, or absent."""
        x, found = np.zeros((len(batch.dense), len(self.hidden))), places(groups)
        others = {}
        for name, place in places(self.inputs).items():
            if name in found:
                x[:, place] = batch.dense[:, found[name]]
            elif place.stop == place.start + 1:
                others[name] = place.start
        if others and batch.sparse is not None:
            column: Ints = np.full(len(batch.names) + 1, -1)
            column[batch.names.find(Texts.of(others))] = list(others.values())
            columns = column[batch.sparse.indices]
            used = columns >= 0
            x[batch.sparse.entry_rows()[used], columns[used]] = batch.sparse.values[used]
        return x

    def to_json(self) -> dict[str, Any]:
        """Each input has a row of weights for each of its columns."""
        hidden = {name: self.hidden[place].tolist() for name, place in places(self.inputs).items()}
        parts = {"hidden": hidden, "bias": self.bias.tolist(), "output": self.output.tolist()}
        return {"network": parts}

    @classmethod
    def from_json(cls, members: Members, weights: Weights) -> Network:
        """Its inputs must be among the model's `weights`, and as wide."""
        data: dict[str, Any] = members.get("network", {})
        if data.keys() != {"hidden", "bias", "output"}:
            raise InputError('"network" must hold "hidden", "bias" and "output"')
        hidden, bias = data["hidden"], data["bias"]
        if not isinstance(bias, list) or not 0 < len(bias) <= MAX_UNITS:
            raise InputError(f"the network must have 1 to {MAX_UNITS} units")
        if not isinstance(hidden, dict) or not hidden.keys() <= weights.keys():
            raise InputError("the network's inputs must be features of the model")
        inputs = tuple(ColumnGroup(name, np.size(weights[name])) for name in hidden)
        rows = [bias, data["output"]]
        for group in inputs:
            if not isinstance(hidden[group.name], list) or len(hidden[group.name]) != group.width:
                raise InputError(f"the network must have {group.width} rows for {group.name}")
            rows += hidden[group.name]
        for row in rows:
            fits = isinstance(row, list) and len(row) == len(bias)
            if not (fits and all(map(is_finite_number, row))):
                raise InputError(f"each row of the network must be {len(bias)} finite numbers")
        table = np.array(rows, np.float64)
        return cls(inputs, table[2:], table[0], table[1])


def _centred(x: Doubles, bounds: Ints, usable: Flags) -> Doubles:
    """Each row less the mean of the usable rows of its list."""
    x[~usable] = 0
    counts = np.add.reduceat(usable, bounds[:-1], dtype=np.int64).clip(1)
    x -= np.repeat(np.add.reduceat(x, bounds[:-1]) / counts[:, None], np.diff(bounds), axis=0)
    return x
