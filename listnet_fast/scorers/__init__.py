"""What turns a hypothesis' features into its score, by the kind that a model file names."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._support.registry import Registry

if TYPE_CHECKING:
    from .linear import Scorer

MAX_UNITS = 256  # of a hidden layer

SCORERS: Registry[type[Scorer]] = Registry(
    "scorer", __name__, {"linear": "linear.Scorer", "mlp": "mlp.Network"}
)
