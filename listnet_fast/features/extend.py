"""A source's batches with the built-in features filled in."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import InputError
from ..formats.batch import Batch, total_sign
from ..formats.schema import TOTAL, Group, width_of
from ..formats.source import Source
from ..lists.container import Reading
from ..texts import Tokenizer
from . import feature_class
from .base import Context


class Extender:
    """The columns are those from files, those of the built-in features, and last the total."""

    def __init__(
        self,
        groups: tuple[Group, ...],
        has_total: bool,
        has_sources: bool,
        reading: Reading,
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
        self.groups = groups + added + (Group(TOTAL),) * has_total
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
    def of(cls, source: Source, reading: Reading) -> Extender:
        weighted = [name for name in reading.features if feature_class(name).uses_total]
        if weighted and len(source.files) > 1:
            raise InputError(
                f"the feature {weighted[0]} needs the total, which cannot be compared "
                "between pooled files"
            )
        return cls(
            source.groups + source.given_groups,
            source.has_total,
            source.sources is not None,
            reading,
            total_sign(next(source.batches(total=True)).tally) if weighted else 1,
        )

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
