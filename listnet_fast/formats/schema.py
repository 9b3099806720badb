"""What a set of lists holds, and the names of its features. Built-in names start with "@"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

TOTAL = "@total"
LENGTH = "@length"
HIT_RATES = "@hit-rates"  # the dense feature that takes the place of counted terms in training
ORDER = "@order"
UNLABELLED = "@scores"
SYSTEM = "system:"  # stands before a system's name in the feature that marks its hypotheses
FEW_SPARSE = 64  # so few sparse features are better off as dense columns

_NOT_IN_NAMES = re.compile(r"[\x00-\x20|]")


def feature_name(name: object) -> str:
    """A name as it would stand on a line: a space or "|" becomes "_", as in src_c/records.c."""
    return _NOT_IN_NAMES.sub("_", str(name))


class ColumnGroup(NamedTuple):
    """A named run of dense columns. The second group with one label is named "label#2"."""

    name: str
    width: int = 1
    required: bool = False  # every line has it; otherwise an absent one is 0

    @property
    def label(self) -> str:
        """What stands before its values in a file."""
        if self.name == UNLABELLED:
            return ""
        label, _, occurrence = self.name.rpartition("#")
        return label if label and occurrence.isdecimal() else self.name

    @property
    def columns(self) -> list[str]:
        return [self.name] if self.width == 1 else [f"{self.name}_{i}" for i in range(self.width)]


class Schema(NamedTuple):
    """What the batches of a source hold before any feature is computed."""

    groups: tuple[ColumnGroup, ...] = ()  # the first dense columns
    has_total: bool = False
    has_sources: bool = False
    pooled: bool = False  # whether the lists come from several runs of the decoder
    total_sign: int = 1  # -1 if the total is a cost


def labels_of(groups: Sequence[ColumnGroup]) -> list[str]:
    """Each group's `label`. A name such as "run#2" is its own label unless there is a "run"."""
    names = {group.name for group in groups} | {""}
    return [group.label if group.label in names else group.name for group in groups]


def width_of(groups: Iterable[ColumnGroup]) -> int:
    return sum(group.width for group in groups)


def columns_of(groups: Iterable[ColumnGroup]) -> list[str]:
    return [name for group in groups for name in group.columns]


def places(groups: Iterable[ColumnGroup]) -> dict[str, slice]:
    """Each group's columns, by name."""
    found, start = {}, 0
    for group in groups:
        found[group.name] = slice(start, start + group.width)
        start += group.width
    return found
