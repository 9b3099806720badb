"""A scorer with one hidden layer beside the linear weights, and its ListNet loss."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels import network as kernels
from .._support.arrays import Doubles, Flags, Floats, Ints
from .._support.texts import Texts
from ..errors import InputError
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup, places
from ..lists.container import Lists
from ..lists.shard import Shard

MAX_UNITS = 256


class Network(NamedTuple):
    """It adds output . softsign((x - mean) @ hidden + bias) to a hypothesis' linear score.

    x holds the dense features on their own scale, and `mean` is their mean over the list.
    """

    inputs: tuple[ColumnGroup, ...]
    hidden: Doubles  # (columns, units)
    bias: Doubles
    output: Doubles

    def best_stats(self, lists: Lists, weights: Doubles) -> Floats:
        return np.concatenate(list(lists.map(chosen_stats, weights, self)), axis=1)

    def scores(self, batch: Batch, groups: Sequence[ColumnGroup], usable: Flags) -> Doubles:
        """What it adds for each row of a batch whose dense features are `groups`."""
        x = self._inputs(batch, groups)
        x[~usable] = 0
        starts = batch.bounds[:-1]
        counts = np.add.reduceat(usable, starts, dtype=np.int64).clip(1)
        x -= np.repeat(np.add.reduceat(x, starts) / counts[:, None], np.diff(batch.bounds), axis=0)
        with np.errstate(all="ignore"):
            z = np.einsum("rf,fh->rh", x, self.hidden) + self.bias
            added: Doubles = np.einsum("rh,h->r", z / (1 + np.abs(z)), self.output)
        return added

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
        return {"hidden": hidden, "bias": self.bias.tolist(), "output": self.output.tolist()}

    @classmethod
    def from_json(cls, data: Any, weights: Mapping[str, Any]) -> Network:
        """`data` is untrusted. Its inputs must be among the model's `weights`, and as wide."""
        if not isinstance(data, dict) or data.keys() != {"hidden", "bias", "output"}:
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
            if not (fits and all(isinstance(x, float) and np.isfinite(x) for x in row)):
                raise InputError(f"each row of the network must be {len(bias)} finite numbers")
        table = np.array(rows)
        return cls(inputs, table[2:], table[0], table[1])


def chosen_stats(shard: Shard, weights: Doubles, network: Network) -> Floats:
    return shard.stats.take(kernels.network_choices(shard, weights, network), axis=1)


class NetworkLoss:
    """A point is the linear, hidden, bias and output weights, the first two on scaled values."""

    def __init__(self, lists: Lists, inverse_temperature: float) -> None:
        self.lists, self.inverse_temperature = lists, inverse_temperature

    def parts(self, point: Doubles) -> tuple[Doubles, Network]:
        lists = self.lists
        table = point[lists.size :].reshape(lists.width + 2, -1)
        hidden = table[:-2] * lists.scale[:, None]
        return point[: lists.size], Network(lists.groups, hidden, table[-2], table[-1])

    def __call__(self, point: Doubles) -> tuple[float, Doubles]:
        sums = self.lists.sum(kernels.network_loss, *self.parts(point), self.inverse_temperature)
        return float(sums[0]) / len(self.lists), sums[1:] / len(self.lists)
