"""Feature models that are learnt from a parallel corpus. docs/feature-models.md describes them.

Each kind has a class in `models/`, which scores sentence pairs with NumPy and the kernels, and a
function in `trainers/`, which learns its tensors. Only the trainers of networks import PyTorch.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..._support.registry import Registry

if TYPE_CHECKING:
    from .models.base import PairModel
    from .tensors import Arrays
    from .trainers.job import Job

_CLASSES = {"ibm": "Ibm", "dwl": "Dwl", "sdwl": "Sdwl", "nce": "Nce", "soul": "Soul", "rbm": "Rbm"}

MODELS: Registry[type[PairModel]] = Registry(
    "feature model", __name__, {kind: f"models.{kind}.{name}" for kind, name in _CLASSES.items()}
)
TRAINERS: Registry[Callable[[Job], Arrays]] = Registry(
    "feature model", __name__, {kind: f"trainers.{kind}.train" for kind in _CLASSES}
)
