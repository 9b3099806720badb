"""Reranks one list at a time, for a server."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Doubles, Ints
from .._support.options import split_options
from .._support.texts import TextLists
from .._support.tokenizers import suitable_tokenizer
from ..checks.options import InputOptions
from ..errors import InputError
from ..features.feature_set import FeatureSet
from ..features.models.options import Runtime
from ..formats.batch import Batch
from ..formats.candidates import dense_groups, encoded, items_of, number_table
from ..formats.memory import without_markers
from ..formats.schema import Schema, width_of
from ..formats.streams import Path
from ..lists.preprocessing import SUITABLE
from ..loading.subwords import markers_to_undo
from ..model.model import Model
from .prepared import BoundModel, PreparedModel, as_model
from .suitability import check_weights

_LAYOUTS = 64  # the kinds of request whose layout is remembered


class Ranking(NamedTuple):
    """The answer to one request.

    Attributes:
        best: The index of the best text. The earliest wins a tie.
        order: The indices of all texts, best first.
        scores: Each text's score, in the order given. It is minus infinity for a text with a
            missing or infinite value, unless all texts lack that feature.
    """

    best: int
    order: Ints
    scores: Doubles


class Reranker:
    """A model that is prepared once, and then ranks one list at a time, from any thread.

    It gives the scores that `rescore` gives, and touches no file after it has been made.

    Args:
        model: A `Model`, the path of one, or a consensus such as "pairwise-chrf".
        **options: `subwords`, `trust_model`, `device`, `batch_tokens` and `threads`, as for
            `choose`.

    Example:
        reranker = Reranker("model.json")
        texts = ["a cat", "the cat sat"]
        best = texts[reranker.rank(texts, scores=[-0.5, -0.9]).best]
    """

    def __init__(self, model: Model | Path, **options: Any) -> None:
        self.model, self._options = as_model(model), options
        self._prepared = PreparedModel(self.model, *split_options(options, Runtime, InputOptions))
        self._bound = lru_cache(_LAYOUTS)(self._bind)

    def __getstate__(self) -> tuple[Model, dict[str, Any]]:
        return self.model, self._options

    def __setstate__(self, state: tuple[Model, dict[str, Any]]) -> None:
        Reranker.__init__(self, state[0], **state[1])

    def rank(
        self,
        texts: Sequence[str],
        scores: Sequence[float] | None = None,
        features: Mapping[str, Sequence[Any]] | None = None,
        source: str | None = None,
        answers: Sequence[str] | None = None,
    ) -> Ranking:
        """Ranks the hypotheses of one sentence or prompt.

        Args:
            texts: The hypotheses.
            scores: The generator's own score of each, as in training.
            features: Further scores by name, with one value for each text. A value may be a list
                of numbers, for a feature with several, or None if it is missing.
            source: The source sentence or prompt, if a feature of the model uses it.
            answers: What each text votes for, if not for itself; "" for no answer.
        """
        hypotheses, preprocessing = (
            encoded(items_of(texts, "texts"), "texts"),
            self._prepared.preprocessing,
        )
        count = len(hypotheses)
        if not count:
            raise InputError("texts must be a list of one or more items")
        if subwords := markers_to_undo(self._prepared.options.subwords, hypotheses, preprocessing):
            hypotheses = without_markers(hypotheses, subwords)
        features = {} if features is None else features
        names, columns = tuple(features), list(features.items())
        if scores is not None:
            columns.append(("scores", scores))
        table, widths = number_table(columns, count)
        tokenize = preprocessing.tokenize
        if tokenize == SUITABLE:
            tokenize = suitable_tokenizer(hypotheses)
        bound, width = self._bound(names, widths, source is not None, tokenize)
        totals = None if scores is None else table[:, -1]
        batch = Batch.from_arrays(
            np.array([0, count]), table[:, :width], bound.request, texts=hypotheses, totals=totals
        )
        if source is not None:
            batch.sources = TextLists.singletons(encoded([source], "source"))
        if answers is not None:
            ballots = encoded(items_of(answers, "answers"), "answers")
            if len(ballots) != count:
                raise InputError(f"there are {len(ballots)} answers for {count} texts")
            batch.answers = lambda: ballots.take(batch.first_lines())
        found = bound.scores(batch).take(batch.row_of)
        order = (-found).argsort(kind="stable")
        return Ranking(order.item(0), order, found)

    def _bind(
        self, names: tuple[str, ...], widths: tuple[int, ...], has_source: bool, tokenize: str
    ) -> tuple[BoundModel, int]:
        """The model for requests with these features, and the number of their dense columns."""
        prepared, has_scores = self._prepared, len(widths) > len(names)
        if has_scores and widths[-1] != 1:
            raise InputError("scores must hold one number for each text")
        if self.model.needs_total and not has_scores:
            raise InputError("the model uses the generator's scores: give scores")
        groups = dense_groups(names, widths, has_scores, prepared.dense_groups)
        preprocessing = self._prepared.preprocessing._replace(tokenize=tokenize)
        expects = self.model.expectations  # a model of costs is given costs
        schema = Schema(
            groups, has_scores, has_source, total_sign=expects.total_sign if expects else 1
        )
        feature_set = FeatureSet(prepared.features, schema, preprocessing)
        if not prepared.options.trust_model:
            check_weights(self.model, feature_set, (), may_lack=lambda _: False)
        return prepared.bind(feature_set), width_of(groups)
