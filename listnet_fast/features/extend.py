"""A source's batches with the built-in features filled in."""

from __future__ import annotations

from collections.abc import Iterator

from .._support.tokenizers import Tokenizer, suitable_tokenizer
from ..errors import InputError
from ..formats.batch import Batch, total_sign
from ..formats.schema import TOTAL, ColumnGroup, width_of
from ..formats.text.indexed import Source
from ..lists.container import Preprocessing
from . import feature_class
from .base import Context

SUITABLE = "auto"  # in place of a tokeniser: the one that suits the script of the lists


class FeatureSet:
    """The columns are those from files, those of the built-in features, and last the total."""

    def __init__(
        self,
        groups: tuple[ColumnGroup, ...],
        has_total: bool,
        has_sources: bool,
        reading: Preprocessing,
        total_sign: int = 1,
    ) -> None:
        tokenizer = Tokenizer(reading.tokenize, reading.lowercase)
        source_tokenizer = tokenizer._replace(name=reading.tokenize_source)
        context = Context(groups, tokenizer, source_tokenizer, total_sign)
        self.features = [feature_class(name)(context) for name in reading.features]
        for name, feature in zip(reading.features, self.features, strict=True):
            if feature.uses_sources and not has_sources:
                raise InputError(f"the feature {name} needs the source sentences: give --src")
            if feature.uses_total and not has_total:
                raise InputError(f"the feature {name} needs the total, and the lists have none")
        added = tuple(group for feature in self.features for group in feature.groups)
        self.groups = groups + added + (ColumnGroup(TOTAL),) * has_total
        self.has_total = has_total
        self._first, self._spare = width_of(groups), width_of(added)
        taken = {group.name for group in groups} & {
            group.name for group in self.groups[len(groups) :]
        }
        if taken:
            raise InputError(
                f"the lists have a feature named {min(taken)}, which is the name of a built-in one"
            )

    @classmethod
    def of(cls, source: Source, reading: Preprocessing) -> FeatureSet:
        if reading.tokenize == SUITABLE:
            reading = reading._replace(tokenize=suitable_tokenizer(source.first_texts(128)[1]))
        if reading.tokenize_source == SUITABLE and source.sources is not None:
            reading = reading._replace(tokenize_source=suitable_tokenizer(source.sources.texts))
        given = (source.groups + source.given_groups, source.has_total, source.sources is not None)
        feature_set = cls(*given, reading)
        weighted = [
            feature.groups[0].name for feature in feature_set.features if feature.uses_total
        ]
        if not weighted:
            return feature_set
        if len(source.files) > 1:
            raise InputError(f"{weighted[0]} uses the total, which pooled files do not share")
        return cls(*given, reading, total_sign(next(source.batches(total=True)).tally))

    def fill(self, batch: Batch) -> Batch:
        start = self._first
        for feature in self.features:
            stop = start + width_of(feature.groups)
            feature.add(batch, batch.dense[:, start:stop])
            start = stop
        return batch

    def batches(
        self, source: Source, needs_total: bool = False, marked: bool = False
    ) -> Iterator[Batch]:
        return map(self.fill, source.batches(self._spare, self.has_total, needs_total, marked))
