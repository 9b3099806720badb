"""A source's batches with the computed features filled in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from .._kernels import terms
from .._support.arrays import offsets_of
from .._support.progress import Progress, quiet
from .._support.tokenizers import Tokenizer
from ..errors import InputError
from ..formats.base import Source
from ..formats.batch import Batch, Request, Sparse
from ..formats.schema import TOTAL, ColumnGroup, Schema, width_of
from ..lists.preprocessing import FeatureSpec, Preprocessing
from . import FEATURES
from .base import Context, Feature, SparseRows
from .models.base import ModelFeature
from .models.filling import fill_from_models
from .models.options import Runtime


def load_features(specs: Sequence[FeatureSpec], runtime: Runtime = Runtime()) -> list[Feature]:
    names = [spec.name for spec in specs]
    for name in names:
        if name.split() != [name] or set(name) & set("=:|"):
            raise InputError(f'"{name[1:]}" cannot be a label: it has a space or one of = : |')
        if names.count(name) > 1:
            raise InputError(f"two features are called {name[1:]}; give one of them a --name")
    return [FEATURES[spec.kind](spec, runtime) for spec in specs]


class FeatureSet:
    """Features laid out for lists of one schema.

    The dense columns are those of the input, then the features', and last the total.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        schema: Schema,
        preprocessing: Preprocessing = Preprocessing(),
    ) -> None:
        tokenizer = Tokenizer(
            preprocessing.tokenize, preprocessing.lowercase, preprocessing.text_norm
        )
        source_tokenizer = Tokenizer(preprocessing.tokenize_source, tokenizer.ignores_case)
        kinds = frozenset(feature.spec.kind for feature in features)
        self.context = Context(schema, tokenizer, source_tokenizer, kinds)
        self.added: tuple[ColumnGroup, ...] = ()
        self._places: list[tuple[Feature, slice]] = []
        for feature in features:
            _check_needs(feature, schema)
            start = width_of(schema.groups + self.added)
            self.added += feature.columns(schema)
            self._places.append((feature, slice(start, width_of(schema.groups + self.added))))
        self.models = [(x, place) for x, place in self._places if isinstance(x, ModelFeature)]
        self._places = [each for each in self._places if each not in self.models]
        made = (*self.added, ColumnGroup(TOTAL)) if schema.has_total else self.added
        if taken := {group.name for group in schema.groups} & {group.name for group in made}:
            raise InputError(
                f"the lists have a feature named {min(taken)}, which is the name of a built-in one"
            )
        self.groups = schema.groups + made
        self.request = Request(width_of(self.added), schema.has_total)

    def weighed(self, source: Source) -> Source:
        """The source, to be read in smaller batches where a feature takes much memory."""
        expansions = [feature.expansion(source) for feature, _ in self._places]
        if all(isinstance(each, int) and each == 1 for each in expansions):
            return source
        work = np.diff(source.byte_bounds) * reduce(np.maximum, expansions)
        return replace(source, work_bounds=offsets_of(work))

    def fill(self, batch: Batch, progress: Progress = quiet) -> Batch:
        """Computes the features of a batch that was read with `self.request`."""
        context = self.context if progress is quiet else self.context._replace(progress=progress)
        for feature, place in self._places:
            with feature.lock:
                values = feature.compute(batch, context)
            if isinstance(values, SparseRows):
                rows = terms.extended(batch.sparse or Sparse.empty(len(batch.dense)), *values)
                batch.sparse = Sparse(*rows, len(batch.names))
            elif values is not None:
                batch.dense[:, place] = values
        if self.models:
            fill_from_models(self.models, batch, context)
        return batch

    def batches(
        self, source: Source, progress: Progress = quiet, **wanted: bool
    ) -> Iterator[Batch]:
        """The source's batches, filled. `wanted` are further members of the `Request`."""
        request = self.request._replace(**wanted)
        # Unlike a generator, `map` lets go of each batch before the next is read.
        return map(partial(self.fill, progress=progress), source.batches(request))


def _check_needs(feature: Feature, schema: Schema) -> None:
    needs, name = feature.needs(schema), feature.spec.name[1:]
    if "sources" in needs and not schema.has_sources:
        raise InputError(f"the feature {name} needs the source sentences: give --src")
    if "total" in needs and not schema.has_total:
        raise InputError(f"the feature {name} needs the total, and the lists have none")
    if "total" in needs and schema.pooled:
        raise InputError(f"the feature {name} uses the total, which pooled files do not share")
