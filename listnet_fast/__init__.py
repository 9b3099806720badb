"""A fast, accurate trainer for n-best rescoring. docs/python.md describes the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, InputWarning, ListnetError

if TYPE_CHECKING:
    from .api import (
        choose,
        choose_by_id,
        cross_validate,
        evaluate_model,
        fit,
        predict,
        predict_rows,
        read,
        score_lists,
    )
    from .estimator import Ranker
    from .features.models.specs import embedding, feature_model, function, neural
    from .formats.candidates import Candidates
    from .formats.input import Input
    from .metrics.function import function_metric
    from .metrics.strings import corpus_score, sentence_scores
    from .model.decoder import decoder_weights
    from .model.model import Model
    from .pipelines.reranker import Ranking, Reranker
    from .pipelines.train_feature import train_feature

__version__ = "0.2.0"
__all__ = [
    "Candidates",
    "Input",
    "InputError",
    "InputWarning",
    "ListnetError",
    "Model",
    "Ranker",
    "Ranking",
    "Reranker",
    "choose",
    "choose_by_id",
    "corpus_score",
    "cross_validate",
    "decoder_weights",
    "embedding",
    "evaluate_model",
    "feature_model",
    "fit",
    "function",
    "function_metric",
    "neural",
    "predict",
    "predict_rows",
    "read",
    "score_lists",
    "sentence_scores",
    "train_feature",
]

# Imported on first use, so that the command line can prepare the process before NumPy loads.
_HOMES = {
    "Candidates": "formats.candidates",
    "Input": "formats.input",
    "Model": "model.model",
    "Ranker": "estimator",
    "Ranking": "pipelines.reranker",
    "Reranker": "pipelines.reranker",
    "corpus_score": "metrics.strings",
    "decoder_weights": "model.decoder",
    "embedding": "features.models.specs",
    "feature_model": "features.models.specs",
    "function": "features.models.specs",
    "function_metric": "metrics.function",
    "neural": "features.models.specs",
    "sentence_scores": "metrics.strings",
    "train_feature": "pipelines.train_feature",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
