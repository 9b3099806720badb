"""Moses' "id ||| text ||| features ||| total", and its relatives from Marian, cdec and others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._support.texts import Texts
from ...errors import InputError
from ..base import AddedFeatures, Source
from ..batch import Batch
from ..head import Head
from ..schema import ColumnGroup
from . import dense, fields, writing
from .base import SAMPLE, Dialect, TextFormat
from .indexed import TextSource
from .layout import Layout


class Moses(TextFormat):
    shape = '"id ||| text ||| features ||| total"'
    underscores_vary = True
    before_total = " ||| "

    def detect(self, head: Head) -> bool:
        if head.per_source is not None:  # CTranslate2's score, if it is 0, looks like an id
            return head.share(rb"^\s*\d+\s*\|\|\|.*\|\|\|") > 0.5
        score_first = head.share(rb"^\s*(-\d|-?\d*\.\d+\s*\|\|\|[^|]*$)") > 0.5
        return head.share(rb"^\s*[^\s|{]+\s*\|\|\|") >= 0.5 and not score_first

    def layout(self, head: Head) -> Layout:
        two_fields = sum(line.count(b"|||") == 1 for line in head.lines) > len(head.lines) / 2
        return Layout(style="id-text") if two_fields else Layout()

    def dialect(
        self, source: TextSource, lines: Sequence[bytes], required: Sequence[ColumnGroup]
    ) -> Dialect:
        if source.layout.style == "id-text":
            return super().dialect(source, lines, required)
        layout = fields.find_layout(lines)
        if len(source.files) > 1:
            _check_pooled(source, layout)
        features = [fields.feature_field(line, layout) for line in lines]
        dialect = Dialect(
            layout,
            features,
            omits_zeros=dense.omits_zeros(features),
            total_sign=_total_sign(lines, layout),
            unused=fields.unused_numbers(lines, layout),
        )
        if all(b"|COL|" in line for line in lines):  # Travatar's factors
            return dialect._replace(cleaning=(*dialect.cleaning, "factors"))
        return dialect

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        assert isinstance(source, TextSource)
        if source.layout.style == "id-text":
            return writing.as_moses(source, batch, added.fields)
        return writing.with_fields(batch, added.fields)


def _total_sign(lines: Sequence[bytes], layout: Layout) -> int | None:
    """A decoder's total is a gain. A lone score, or one that is never negative, may be a cost."""
    if layout.total in (-1, layout.features):
        return None
    totals = (line.split(b"|||")[layout.total :][:1] for line in lines)
    return (
        1 if any(field.lstrip().startswith(b"-") for total in totals for field in total) else None
    )


def _check_pooled(source: TextSource, layout: Layout) -> None:
    for number, file in enumerate(source.files):
        runs = source.runs.take(np.flatnonzero(source.runs.file == number))
        found = fields.find_layout(source.of_runs(runs).first_lines(SAMPLE))
        lone_score = layout.features in (found.total, layout.total) and found.total != layout.total
        if (found.features, found.extras) != (layout.features, layout.extras) or lone_score:
            raise InputError(
                f"{file.name}: its fields differ from those of the files pooled with it"
            )
