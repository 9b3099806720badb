"""A source's batches with the built-in features filled in."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import InputError
from ..formats.batch import Batch
from ..formats.schema import TOTAL, Group, width_of
from ..formats.source import Source
from ..lists.container import Reading
from ..texts import Tokenizer
from . import feature_class
from .base import Context


class Extender:
    """The columns are those from files, those of the built-in features, and last the total."""

    def __init__(
        self, groups: tuple[Group, ...], has_total: bool, has_sources: bool, reading: Reading
    ) -> None:
        context = Context(
            groups, has_total, has_sources, Tokenizer(reading.tokenize, reading.lowercase)
        )
        self.features = [feature_class(name)(context) for name in reading.features]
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
        return cls(
            source.groups + source.given_groups,
            source.has_total,
            source.sources is not None,
            reading,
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
