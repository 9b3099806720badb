"""Parameters in PyTorch of which one step of training touches only a few rows."""

from __future__ import annotations

import functools

from ..tensors import Array
from .pytorch import Tensor, torch

_FIRST_SQUARE = 0.01  # damps a row's first steps, so that a tiny gradient makes a tiny step


class Table:
    """Rows of parameters, learnt by Adagrad (Duchi, Hazan and Singer, 2011).

    A row has one learning rate, so that its first step goes along its gradient and not along the
    gradient's signs. A step costs time only for the rows that were read since the last one.
    """

    def __init__(self, values: Tensor, rate: float) -> None:
        self.values, self._rate = values, rate
        self._squares = torch.full_like(values[:, :1], _FIRST_SQUARE)
        self._rows: list[Tensor] = []
        self._parts: list[Tensor] = []

    def __call__(self, rows: Tensor | None = None) -> Tensor:
        """Those rows, in the shape of `rows`, or all. A step may use only one of the two ways."""
        part = self.values if rows is None else torch.nn.functional.embedding(rows, self.values)
        if torch.is_grad_enabled():
            part = part.detach().requires_grad_()
            self._parts.append(part)
            if rows is not None:
                self._rows.append(rows.flatten())
        return part

    def step(self, pace: float) -> None:
        """row -= rate * g / sqrt(the sum over all steps so far of the row's mean of g^2)"""
        rate = pace * self._rate
        if self._rows:
            rows, gradients = self._summed_by_row()
            squares = self._squares.index_select(0, rows) + _mean_squares(gradients)
            self._squares.index_copy_(0, rows, squares)
            self.values.index_add_(0, rows, gradients.mul_(-rate * squares.rsqrt()))
        else:
            gradients = functools.reduce(torch.add, (part.grad for part in self._parts))
            self._squares += _mean_squares(gradients)
            self.values.addcmul_(gradients, self._squares.rsqrt(), value=-rate)
        self._rows, self._parts = [], []

    def _summed_by_row(self) -> tuple[Tensor, Tensor]:
        """The distinct rows that were read, and their gradients."""
        rows, row_of = torch.unique(torch.cat(self._rows), sorted=False, return_inverse=True)
        gradients = torch.cat([part.grad.flatten(0, -2) for part in self._parts])
        sums = gradients.new_zeros(len(rows), gradients.shape[1])
        return rows, sums.index_add_(0, row_of, gradients)

    def numpy(self) -> Array:
        """A copy."""
        values: Array = self.values.cpu().numpy().copy()
        return values


def _mean_squares(gradients: Tensor) -> Tensor:
    return (gradients * gradients).mean(dim=1, keepdim=True)
