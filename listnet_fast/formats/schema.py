"""The names of features. Names that the product makes up start with "@"."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

TOTAL = "@total"
UNLABELLED = "@scores"
FEW_SPARSE = 64  # so few sparse features are better off as dense columns


class ColumnGroup(NamedTuple):
    """A named run of dense columns. The second group with one label is named "label#2"."""

    name: str
    width: int = 1
    required: bool = False  # every line has it; otherwise an absent one is 0

    @property
    def label(self) -> str:
        """What stands before its values in a file."""
        label, _, occurrence = self.name.rpartition("#")
        return (
            ""
            if self.name == UNLABELLED
            else label
            if label and occurrence.isdecimal()
            else self.name
        )

    @property
    def columns(self) -> list[str]:
        return [self.name] if self.width == 1 else [f"{self.name}_{i}" for i in range(self.width)]


def labels_of(groups: Sequence[ColumnGroup]) -> list[str]:
    """Each group's `label`. A name such as "run#2" is its own label unless there is a "run"."""
    names = {group.name for group in groups} | {""}
    return [group.label if group.label in names else group.name for group in groups]


def width_of(groups: Iterable[ColumnGroup]) -> int:
    return sum(group.width for group in groups)


def places(groups: Iterable[ColumnGroup]) -> dict[str, slice]:
    """Each group's columns, by name."""
    found, start = {}, 0
    for group in groups:
        found[group.name] = slice(start, start + group.width)
        start += group.width
    return found
