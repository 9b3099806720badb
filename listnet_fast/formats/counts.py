"""What reading found. It steers training, and the summary reports it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Counts(NamedTuple):
    lists: int = 0
    lines: int = 0  # hypotheses as they stand in the input
    rows: int = 0  # those that are trained on
    repeats: int = 0  # lines with the text and the features of an earlier one
    same_texts: int = 0  # texts that stand in a list again, with other features
    unusable: int = 0  # hypotheses with an infinite value or a filler
    empty: int = 0  # hypotheses without text
    disagreements: int = 0  # repeats with another total
    no_total: int = 0  # lines without the total that others have
    empty_references: int = 0
    spare_references: int = 0  # those without a list
    few_scores: int = 0  # 1 if the lists have one score or none
    ties: int = 0  # lists whose different texts all get one score from a model
    cached: int = 0  # lines that came from the cache
    on_disk: int = 0  # lines that stream from disk

    @classmethod
    def sum(cls, parts: Iterable[Counts]) -> Counts:
        return cls(*map(sum, zip(*parts, strict=True)))
