"""A ranker that follows scikit-learn's conventions, and imports it only when it asks."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from ._kernels.screen import first_highest
from ._support.arrays import Doubles, Ints
from ._support.options import Switch
from ._support.parallel import each, thread_count
from ._support.tokenizers import Tokenizer
from .errors import InputError
from .features.feature_set import FeatureSet
from .features.models.options import Runtime
from .formats.base import Source
from .formats.matrix import Matrix, numbers
from .formats.schema import feature_name
from .lists.preprocessing import Preprocessing
from .loading.assembly import assemble
from .loading.building import Job
from .loading.load import build_in_memory
from .metrics.targets import Cost, Gain
from .pipelines.prepared import BoundModel, PreparedModel
from .pipelines.train import train, tuner_options

_NO_GROUPS = (
    "groups is missing: pass one list label per row. In a grid search, either switch on "
    "sklearn.set_config(enable_metadata_routing=True) or name a column of X in group_column"
)


@dataclass(eq=False)
class Ranker:
    """Learns to pick the row with the best target in each list.

    Args:
        method: The tuner: "listnet", "xbleu", "mert", "kbmira", "pro" or "mlp".
        l2: The strength of regularisation; by default the tuner chooses it.
        pure: Whether to minimise the ListNet loss alone.
        temperature: That of ListNet's target, softmax(y / temperature). It implies `pure`.
        greater_is_better: False if the targets are costs.
        group_column: The name or position of a column of `X` that holds each row's list, in
            place of `groups`.
        seed: That of the tuner's random numbers.
        threads: By default all cores. No result depends on it.

    Attributes:
        coef_: The weight of each feature.
        model_: The same as a `Model`, which can be saved.
        n_features_in_: The number of columns of `X`, `group_column` included.
        feature_names_in_: Their names, if `X` had any.

    Example:
        best_rows = Ranker().fit(X, y, groups).choose(X_test, groups_test)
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
        """Learns the weights, and returns the ranker.

        Args:
            X: One row per hypothesis: an array, a SciPy matrix, a data frame or an Arrow table.
            y: Each row's target, on any scale.
            groups: Each row's list, by any label and in any order.
        """
        options = tuner_options(
            self.method, l2=self.l2, pure=self.pure, temperature=self.temperature, seed=self.seed
        )
        matrix, threads = Matrix(X, self.group_column), thread_count(self.threads)
        names = matrix.names or [f"x{i}" for i in range(matrix.values.shape[1])]
        self._names = list(map(feature_name, names))
        targets = _targets(y, matrix.values.shape[0])
        if len(targets) == 1:
            raise InputError("nothing to learn from 1 sample")
        source, _ = matrix.source(self._names, _labels(matrix, groups), targets)
        higher_is_better = Switch().check("greater_is_better", self.greater_is_better)
        metric = (Gain if higher_is_better else Cost)(Tokenizer())
        built = build_in_memory(Job([source], FeatureSet([], source.schema), metric), threads)
        lists = assemble(*built, source.groups, metric, Preprocessing(), threads)
        self.model_, fit = train(lists, options)
        self.coef_, self.n_features_in_ = fit.weights, matrix.width
        vars(self).pop("feature_names_in_", None)
        if matrix.all_names is not None:
            self.feature_names_in_ = np.array(list(map(str, matrix.all_names)), object)
        return self

    def predict(self, X: Any, groups: Any = None) -> Doubles:
        """Each row's score; higher is better.

        Args:
            X: As for `fit`. The columns of a table are matched by name.
            groups: As for `fit`; only the method "mlp" needs them.
        """
        order, _, scores = self._scores(X, groups, by_list=False)
        in_input_order = np.empty_like(scores)
        in_input_order[order] = scores
        return in_input_order

    def choose(self, X: Any, groups: Any = None) -> Ints:
        """The best row of each list, in sorted order of the labels; the earliest wins a tie.

        Args:
            X: As for `predict`.
            groups: As for `fit`.
        """
        order, bounds, scores = self._scores(X, groups, by_list=True)
        return order[first_highest(scores, bounds)]

    def score(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> float:
        """The mean target of the chosen rows, negated if it is a cost.

        Args:
            X: As for `predict`.
            y: As for `fit`.
            groups: As for `fit`.
            sample_weight: By row. A list counts as much as its rows do on average.
        """
        order, bounds, scores = self._scores(X, groups, by_list=True)
        chosen, weights = _targets(y, len(order))[order[first_highest(scores, bounds)]], None
        if sample_weight is not None:
            by_row = numbers(sample_weight, "sample_weight", 1)[order]
            weights = np.add.reduceat(by_row, bounds[:-1]) / np.diff(bounds)
        mean = float(np.average(chosen, weights=weights))
        return mean if self.greater_is_better else -mean

    def _scores(self, X: Any, groups: Any, by_list: bool) -> tuple[Ints, Ints, Doubles]:
        """The rows in the order of their lists, the bounds of those, and the rows' scores."""
        if not self.__sklearn_is_fitted__():
            raise _not_fitted()
        matrix, names = Matrix(X, self.group_column), self._names
        if matrix.width != self.n_features_in_:
            raise InputError(
                f"X has {matrix.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if matrix.names is not None and hasattr(self, "feature_names_in_"):
            names = list(map(feature_name, matrix.names))
            if absent := set(self._names).difference(names):
                raise InputError(f'X has no column "{min(absent)}", which it had in fit')
        # A scorer that is not linear sees each row against the others of its list.
        labels = _labels(matrix, groups) if by_list or self.model_.scorer.inputs else None
        source, order = matrix.source(names, labels)
        model = PreparedModel(self.model_, Runtime(threads=self.threads))
        bound = model.bind(FeatureSet([], source.schema))
        scores = np.concatenate(
            each(partial(_scores_of, bound), source.batch_parts(), model.threads)
        )
        return order, source.line_bounds, scores

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name; `deep` makes no difference."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Ranker:
        """Changes the parameters named in `params`, and returns the ranker."""
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"Ranker has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def get_metadata_routing(self) -> Any:
        """Tells scikit-learn's searches and pipelines to pass `groups` on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.predict, request.score):
            method.add_request(param="groups", alias=True)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=True), input_tags=InputTags(sparse=True))


def _scores_of(model: BoundModel, part: Source) -> Doubles:
    return np.concatenate([model.scores(batch) for batch in part.batches(model.request)])


def _labels(matrix: Matrix, groups: Any) -> Any:
    if groups is None and matrix.labels is None:
        raise InputError(_NO_GROUPS)
    return matrix.labels if groups is None else groups


def _targets(y: Any, rows: int) -> Doubles:
    if y is None:
        raise InputError("Ranker requires y to be passed, but the target y is None")
    targets = numbers(y, "y", 1).astype(np.float64)
    if len(targets) != rows or not np.isfinite(targets).all():
        raise InputError(f"y must hold one finite number for each of the {rows:,} rows of X")
    return targets


def _not_fitted() -> InputError:
    """An `InputError` that is also scikit-learn's `NotFittedError`, if that is installed."""
    message = "this Ranker is not fitted yet: call fit first"
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return InputError(message)
    error: InputError = type("NotFittedError", (InputError, NotFittedError), {})(message)
    return error
