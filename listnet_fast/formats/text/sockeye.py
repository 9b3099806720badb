"""Sockeye's JSON lines, with one object per source."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ..._support.arrays import Bytes, Doubles
from ..base import Source
from ..batch import Batch
from ..head import Head
from .base import TextFormat
from .jsonl import has_objects_with, json_lines, object_at
from .layout import Layout


class Sockeye(TextFormat):
    shape = '"sentence_id", "translation", "score", and as many "scores" as "translations"'
    first_id = 1
    total_sign = -1

    def detect(self, head: Head) -> bool:
        return has_objects_with(head, b"sentence_id", b"translation")

    def layout(self, head: Head) -> Layout:
        return Layout(total=2, style="sockeye")

    def write_reordered(self, source: Source, batch: Batch, scores: Doubles) -> Bytes:
        assert batch.lines is not None
        costs = 0.0 - scores[batch.row_of]
        records = []
        for _, lines in groupby(range(len(costs)), batch.lines.spans[:, 0].__getitem__):
            hypotheses = list(lines)
            records.append(_reordered(object_at(batch, hypotheses[0]), costs[hypotheses].tolist()))
        return json_lines(records).joined()


def _reordered(record: dict[str, Any], costs: list[float]) -> dict[str, Any]:
    """Any member of the record may have one item per hypothesis."""
    order = sorted(range(len(costs)), key=costs.__getitem__)
    if "translations" in record:
        for key, value in record.items():
            if isinstance(value, list) and len(value) == len(order):
                record[key] = [value[k] for k in order]
        record |= {"translation": record["translations"][0], "scores": [[costs[k]] for k in order]}
    return record | {"score": costs[order[0]]}
