"""A ranker that follows scikit-learn's conventions, and imports it only when it asks."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ._kernels.screen import first_highest
from ._support.arrays import Doubles, Ints
from ._support.parallel import each, thread_count
from ._support.tokenizers import Tokenizer
from .errors import InputError
from .executors.threads import MemoryShards
from .formats.matrix import Matrix, numbers
from .lists.container import Preprocessing
from .loading.assembly import assemble
from .loading.building import build_shard
from .metrics.targets import Cost, Gain
from .model import Model
from .pipelines.rescore import Scorer
from .tuners.base import Tuning, refuse_unused, tune

_NO_GROUPS = (
    "groups is missing: pass one list label per row. In a grid search, either switch on "
    "sklearn.set_config(enable_metadata_routing=True) or name a column of X in group_column"
)


@dataclass(eq=False)
class Ranker:
    """Learns to pick the row with the best target in each list.

    `X` has one row per hypothesis, and is an array, a SciPy sparse matrix or a data frame. `groups`
    gives each row's list by any label, in any order; `group_column` takes those labels from a
    column of `X`, by name or position. The other parameters are the options of `train`.
    """

    method: str = "listnet"
    l2: float | None = None
    pure: bool = False
    temperature: float | None = None
    greater_is_better: bool = True
    group_column: str | int | None = None
    seed: int = 0
    threads: int | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Ranker:
        X, groups = self._split(X, groups, needed=True)
        matrix, threads = Matrix(X, groups), thread_count(self.threads)
        targets = _targets(y, len(matrix.order))
        metric = (Gain if self.greater_is_better else Cost)(Tokenizer())
        parts = matrix.cuts(0, len(matrix), -(-len(targets) // threads))
        built = each(
            lambda part: build_shard(matrix.batches(*part, targets), metric), parts, threads
        )
        shards, notes = MemoryShards([shard for shard, _ in built], threads), [n for _, n in built]
        lists = assemble(shards, notes, matrix.groups, metric, Preprocessing(), True, threads)
        options = Tuning(**{k: v for k, v in self.get_params().items() if k in Tuning._fields})
        refuse_unused(options)
        fit = tune(lists, options)
        self.model_, self.coef_ = Model.of(lists, fit, options), fit.weights
        self.n_features_in_ = len(matrix.names)
        vars(self).pop("feature_names_in_", None)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(matrix.names, object)
        return self

    def predict(self, X: Any, groups: Any = None) -> Doubles:
        """Each row's score; higher is better."""
        matrix, scores = self._scores(*self._split(X, groups))
        in_input_order = np.empty_like(scores)
        in_input_order[matrix.order] = scores
        return in_input_order

    def choose(self, X: Any, groups: Any = None) -> Ints:
        """The best row of each list, in sorted order of the labels; the earliest wins a tie."""
        matrix, scores = self._scores(*self._split(X, groups, needed=True))
        return matrix.order[first_highest(scores, matrix.bounds)]

    def score(self, X: Any, y: Any, groups: Any = None) -> float:
        """The mean target of the chosen rows, negated if it is a cost."""
        mean = float(_targets(y, np.shape(X)[0])[self.choose(X, groups)].mean())
        return mean if self.greater_is_better else -mean

    def _split(self, X: Any, groups: Any, needed: bool = False) -> tuple[Any, Any]:
        """The features and the labels."""
        column, labels = self.group_column, None
        if column is not None and hasattr(X, "columns"):
            name = column if isinstance(column, str) else list(X.columns)[column]
            if name not in X.columns:
                raise InputError(f'X has no column "{name}", which group_column names')
            labels, X = X[name], X[[other for other in X.columns if other != name]]
        elif isinstance(column, str):
            raise InputError("group_column is a name, but X is no data frame; give a position")
        elif column is not None:
            X = X.tocsr() if hasattr(X, "tocsr") else numbers(X, "X", 2)
            labels = X[:, [column]].toarray()[:, 0] if hasattr(X, "tocsr") else X[:, column]
            X = X[:, np.delete(np.arange(X.shape[1]), column)]
        if needed and groups is None and labels is None:
            raise InputError(_NO_GROUPS)
        return X, labels if groups is None else groups

    def _scores(self, X: Any, groups: Any) -> tuple[Matrix, Doubles]:
        if not hasattr(self, "model_"):
            raise InputError("this Ranker is not fitted yet: call fit first")
        if self.model_.network and groups is None:  # it sees a row against its list's mean
            raise InputError(_NO_GROUPS)
        matrix = Matrix(X, groups)
        if len(matrix.names) != self.n_features_in_:
            raise InputError(f"X has {len(matrix.names)} features, expected {self.n_features_in_}")
        known = list(
            getattr(self, "feature_names_in_", (f"x{i}" for i in range(len(matrix.names))))
        )
        if not hasattr(X, "columns") or not hasattr(self, "feature_names_in_"):
            matrix.names = known
        elif absent := set(known).difference(matrix.names):
            raise InputError(f'X has no column "{min(absent)}", which it had in fit')
        score = Scorer(self.model_, matrix.groups)
        return matrix, np.concatenate(list(map(score, matrix.batches(0, len(matrix)))))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Ranker:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"Ranker has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.predict, request.score):
            method.add_request(param="groups", alias=True)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=True), input_tags=InputTags(sparse=True))


def _targets(y: Any, rows: int) -> Doubles:
    targets = numbers(y, "y", 1).astype(np.float64)
    if len(targets) != rows or not np.isfinite(targets).all():
        raise InputError(f"y must hold one finite number for each of the {rows:,} rows of X")
    return targets
