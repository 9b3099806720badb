"""What reading found. It steers training, and the summary reports it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Counts(NamedTuple):
    lists: int = 0
    lines: int = 0  # hypotheses as they stand in the input
    rows: int = 0  # those that are trained on
    repeats: int = 0  # lines with the text and the features of an earlier one
    unusable: int = 0  # hypotheses with an infinite value or a filler
    empty: int = 0  # hypotheses without text
    falls: int = 0  # how often the total falls from one line of a list to the next
    rises: int = 0
    disagreements: int = 0  # repeats with another total
    no_total: int = 0  # lines without the total that others have
    empty_references: int = 0
    spare_references: int = 0  # those without a list
    cached: int = 0  # lines that came from the cache
    on_disk: int = 0  # lines that stream from disk

    @classmethod
    def sum(cls, parts: Iterable[Counts]) -> Counts:
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def total_sign(self) -> int:
        """-1 if the order of the lists shows the decoder's total to be a cost, else 1."""
        return -1 if self.rises > 2 * self.falls else 1
