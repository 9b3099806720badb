"""A fast, accurate trainer for n-best rescoring. docs/python.md describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, ListnetError

if TYPE_CHECKING:
    from .api import choose, cross_validate, evaluate_model, fit, predict, read, score_lists
    from .estimator import Ranker
    from .formats.candidates import Candidates
    from .formats.text.nbest import Input
    from .metrics.strings import corpus_score, sentence_scores
    from .model import Model

__version__ = "0.1.0"
__all__ = [
    "Candidates",
    "Input",
    "InputError",
    "ListnetError",
    "Model",
    "Ranker",
    "choose",
    "corpus_score",
    "cross_validate",
    "evaluate_model",
    "fit",
    "predict",
    "read",
    "score_lists",
    "sentence_scores",
]

# Imported on first use, so that the command line can prepare the process before NumPy loads.
_HOMES = {
    "Candidates": "formats.candidates",
    "Input": "formats.text.nbest",
    "Model": "model",
    "Ranker": "estimator",
    "corpus_score": "metrics.strings",
    "sentence_scores": "metrics.strings",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
