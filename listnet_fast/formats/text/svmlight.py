"""SVMlight and LETOR: "target qid:id index:value ... # text"."""

from __future__ import annotations

from collections.abc import Sequence

from ..._kernels.parsing import first_record
from ..._support.arrays import Doubles, Ints
from ..._support.texts import Texts
from ..base import AddedFeatures, Source
from ..batch import Batch
from ..head import NUMBER, Head, share
from ..schema import ColumnGroup
from . import writing
from .base import Dialect, TextFormat
from .indexed import TextSource
from .layout import Layout


class Svmlight(TextFormat):
    shape = '"target qid:id index:value ..."'
    writes_records = delimits_texts = True

    def detect(self, head: Head) -> bool:
        lines = [line for line in head.lines if line.lstrip()[:1] != b"#"]
        if share(rb"^\s*\S+\s+qid:", lines) > 0.5:
            return True
        # The reader then says that the id is missing.
        return head.per_source is None and head.share(rb"^\s*\S+\s+\d+:%b(\s|$)" % NUMBER) > 0.5

    def layout(self, head: Head) -> Layout:
        return Layout(style="svmlight")

    def dialect(
        self, source: TextSource, lines: Sequence[bytes], required: Sequence[ColumnGroup]
    ) -> Dialect:
        fields = [record[0] for line in lines if (record := first_record(line, source.layout))]
        return Dialect(source.layout, fields, omits_zeros=True, has_targets=True)

    def write_best(self, source: Source, batch: Batch, rows: Ints, scores: Doubles) -> Texts:
        return writing.whole_lines(batch, batch.first_lines()[rows])

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        return writing.with_fields(batch, added.fields)
