"""A model made ready to score. Every command and function that applies one goes through it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from .._support.arrays import Doubles
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from ..checks.options import InputOptions
from ..checks.runtime import check_runtime
from ..checks.unused import note_counts
from ..errors import InputError
from ..features import BUILT_IN, LEARNT, PREFIXES, SELECTORS
from ..features.feature_set import FeatureSet, load_features
from ..features.length import PER_TOKEN
from ..features.models.filling import scoring_progress
from ..features.models.options import Runtime
from ..formats.base import BATCH_BYTES, Source
from ..formats.batch import Batch, Request
from ..formats.counts import Counts
from ..formats.input import Input
from ..formats.opening import open_source
from ..formats.schema import TOTAL, ColumnGroup
from ..formats.streaming import streamed
from ..formats.streams import Path
from ..lists.preprocessing import SUBWORD_MARKERS, SUITABLE, FeatureSpec
from ..loading.inspection import ANY_TEXT, Inspected, inspect, read_references
from ..loading.voting import with_answer
from ..model.model import Model
from ..scorers.linear import BatchScorer, WeightTable
from .suitability import check_lists, check_weights

Result = TypeVar("Result")


def as_model(model: Model | Path) -> Model:
    """A model itself, the one in a file, or the one that chooses by one of the `SELECTORS`."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in SELECTORS:
        return Model(
            {FeatureSpec(SELECTORS[model]).name: 1.0},
            preprocessing=ANY_TEXT._replace(tokenize=SUITABLE),
        )
    if isinstance(model, str) and not os.path.splitext(model)[1] and not os.path.exists(model):
        raise InputError(f'"{model}" is no model file, and none of {", ".join(SELECTORS)}')
    return Model.load(model)


class BoundModel(NamedTuple):
    """A model laid out for lists of one schema."""

    feature_set: FeatureSet
    scorer: BatchScorer
    request: Request  # how to read the batches

    def scores(self, batch: Batch, progress: Progress = quiet) -> Doubles:
        """Each row's score; minus infinity for one with a filler or an infinite value."""
        return self.scorer(self.feature_set.fill(batch, progress))


class PreparedModel:
    """A model with its weights in a table and its features loaded. Threads may share it."""

    def __init__(
        self, model: Model, runtime: Runtime = Runtime(), options: InputOptions = InputOptions()
    ) -> None:
        self.model, self.options, self.threads = model, options, thread_count(runtime.threads)
        self.runtime, self.preprocessing = runtime, model.preprocessing
        check_runtime(runtime, model.preprocessing.features, options.allow_unused)
        if not model.is_trained and not model.preprocessing.subwords:  # it knows no references
            self.preprocessing = self.preprocessing._replace(subwords=SUBWORD_MARKERS)
        self._weights = WeightTable(model.weights)
        self.features = load_features(self._weighted_features(), runtime)
        # Votes that got no weight leave nothing to do, but the option is no mistake.
        if not self.preprocessing.has("votes") or "@votes" in (x.spec.name for x in self.features):
            self.features = with_answer(self.features, options)
        # Only dense scores get a per-token version, so those that had one must be dense again.
        per_token = [
            ColumnGroup(name.removeprefix(PER_TOKEN), np.size(value))
            for name, value in model.weights.items()
            if name.startswith(PER_TOKEN) and name != PER_TOKEN + TOTAL
        ]
        optional = [group for group in per_token if group.name not in model.required]
        self.dense_groups = model.required_groups + optional
        if options.trust_model:
            self.dense_groups = [group._replace(required=False) for group in self.dense_groups]

    def _weighted_features(self) -> list[FeatureSpec]:
        """The features that count: those that the model lists, and built-in ones that it names."""
        listed = {spec.name: spec for spec in self.model.preprocessing.features}
        built_in = [FeatureSpec(kind) for kind in BUILT_IN if kind not in LEARNT]
        specs = [*listed.values(), *(spec for spec in built_in if spec.name not in listed)]
        inputs = [group.name for group in self.model.scorer.inputs]

        def counts(spec: FeatureSpec) -> bool:
            if spec.kind not in PREFIXES:
                return spec.name in inputs or bool(np.any(self.model.weights.get(spec.name, 0)))
            prefix = PREFIXES[spec.kind]
            return self._weights.has_prefix(prefix) or any(x.startswith(prefix) for x in inputs)

        return list(filter(counts, specs))

    def feature_set(self, lists: Inspected) -> FeatureSet:
        """Its features, laid out for these lists."""
        return FeatureSet(self.features, lists.source.schema, lists.resolved(self.preprocessing))

    def bind(self, feature_set: FeatureSet) -> BoundModel:
        scorer = self.model.scorer.bind(self._weights, feature_set.groups)
        request = feature_set.request._replace(needs_total=self.model.needs_total)
        return BoundModel(feature_set, scorer, request)

    def open(self, files: Input, closing: ExitStack, with_references: bool = False) -> Inspected:
        """The lists, read as the model's own were."""
        source, expects = (
            open_source(files, closing, self.threads, self.dense_groups),
            self.model.expectations,
        )
        references = None
        if source.first_id is None and expects and expects.first_id == 1 == source.ids.min():
            source = replace(source, first_id=1)
        if with_references:
            source, references = read_references(source, files, self.threads)
        lists = inspect(source, references, files, self.options, self.preprocessing, expects)
        check_lists(self.model, lists, self.options)
        return lists

    def scored(
        self,
        lists: Inspected,
        use: Callable[[Batch, Doubles], Result],
        progress: Progress = quiet,
        *,
        spans: bool = False,
        targets: bool = False,
    ) -> Iterator[Result]:
        """use(batch, scores) for every batch, computed in threads and yielded in order."""
        source, counts = lists.source, []
        feature_set = self.feature_set(lists)
        if not self.options.trust_model:
            check_weights(self.model, feature_set, lists.sample.sparse_names, source.may_lack)
        try:
            bound = self.bind(feature_set)
        except InputError as error:
            raise source.error(0, str(error)) from None
        progress = scoring_progress(self.features, [source], progress)
        request = bound.request._replace(spans=spans, targets=targets)

        def read(part: Source) -> Iterator[Result]:
            for batch in part.batches(request):
                scores = bound.scores(batch, progress)
                counts.append(_left_out_and_tied(batch, scores))
                yield use(batch, scores)

        part_bytes = BATCH_BYTES // 2 if spans else BATCH_BYTES
        source = feature_set.weighed(source)
        yield from streamed(source, read, "rescoring", self.threads, progress, part_bytes)
        note_counts(Counts.sum(counts))


def _left_out_and_tied(batch: Batch, scores: Doubles) -> Counts:
    starts = batch.bounds[:-1]
    tied = np.maximum.reduceat(scores, starts) == np.minimum.reduceat(scores, starts)
    return Counts(
        unusable=int(np.count_nonzero(scores == -np.inf)),
        ties=int(np.count_nonzero(tied & (np.diff(batch.texts.bounds) > 1))),
    )
