"""The ListNet loss of a scorer with a hidden layer."""

from __future__ import annotations

from .._kernels import network as kernels
from .._support.arrays import Doubles
from ..lists.container import Lists
from ..scorers.mlp import Network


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
