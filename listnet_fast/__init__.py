"""A fast, accurate trainer for n-best rescoring. docs/python.md describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, ListnetError

if TYPE_CHECKING:
    from .estimator import Ranker
    from .model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "ListnetError", "Model", "Ranker"]

# Imported on first use, so that the command line can prepare the process before NumPy loads.
_HOMES = {"Model": "model", "Ranker": "estimator"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
