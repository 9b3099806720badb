"""What the formats that the compiled parser reads have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from ..._support.arrays import Bytes, Doubles
from ..._support.texts import Texts
from ...errors import InputError
from ..base import AddedFeatures, FileFormat, Opening, Source
from ..batch import Batch
from ..head import Head
from ..schema import ColumnGroup
from ..streams import InputFile
from . import dense, writing
from .index import Runs, index
from .indexed import TextSource
from .layout import Layout

SAMPLE = 48  # the lists whose first lines show the layout and the dense features


class Dialect(NamedTuple):
    """What a sample of lines shows."""

    layout: Layout
    fields: Sequence[bytes]  # the features of those lines, spelled as on a line with "|||"
    cleaning: tuple[str, ...] = ("spaces", "segments")  # keys of parsing.CLEANING
    omits_zeros: bool = False
    has_targets: bool = False
    total_sign: int | None = None  # if the dialect documents it, and not the whole format
    unused: Sequence[str] = ()  # the numeric columns that are not read


class TextFormat(FileFormat):
    shape: ClassVar[str]  # how a line looks, for messages
    delimits_texts = False
    delimits_ids: ClassVar[bool] = False  # whether an odd id can be told from a broken line
    underscores_vary: ClassVar[bool] = False  # whether a label such as "WT_the=" may come and go
    total_sign: ClassVar[int | None] = None  # 1 or -1 if its scores are known as gains or costs
    before_total: ClassVar[str] = ""  # on a line that had none; empty if there is no place for one

    @abstractmethod
    def layout(self, head: Head) -> Layout:
        """As much of the layout as the start of a file shows."""

    def dialect(
        self, source: TextSource, lines: Sequence[bytes], required: Sequence[ColumnGroup]
    ) -> Dialect:
        """What the first lines of some lists add to that. By default a score is the one feature."""
        return Dialect(source.layout, [b"0" if source.layout.total >= 0 else b""])

    def index(
        self, files: Sequence[InputFile], layout: Layout, opening: Opening
    ) -> tuple[Runs, Texts | None]:
        """Where the lists lie, and their ids unless those are whole numbers."""
        return index(files, self, layout, opening.input.per_source or 0, opening.threads)

    def open(self, heads: Sequence[Head], opening: Opening) -> TextSource:
        files, layout = tuple(head.file for head in heads), self.layout(heads[0])
        for head in heads[1:]:
            if self.layout(head) != layout and head.file.size and files[0].size:
                raise InputError(
                    f"{head.file.name}: its format differs from that of {files[0].name}"
                )
        runs, keys = self.index(files, layout, opening)
        source = TextSource.of(self, files, layout, runs, keys, opening.by_id)
        dialect = self.dialect(source, source.first_lines(SAMPLE), opening.required)
        try:
            groups = dense.find_groups(dialect.fields, opening.required, self.underscores_vary)
        except InputError as error:
            raise source.error(0, str(error)) from None
        return replace(
            source,
            layout=dialect.layout,
            groups=tuple(groups),
            label_endings={group.name: ending for group, ending in groups.items()},
            has_total=dialect.layout.total >= 0,
            has_own_targets=dialect.has_targets,
            omits_zeros=dialect.omits_zeros,
            cleaning=dialect.cleaning,
            total_sign=dialect.total_sign or self.total_sign,
            unused_columns=tuple(dialect.unused),
        )

    def spell_score(self, score: float) -> str:
        return repr(score)

    def write_reordered(self, source: Source, batch: Batch, scores: Doubles) -> Bytes:
        order = writing.best_first(batch, scores)
        if not self.before_total and not source.has_total:
            return writing.whole_lines(batch, order).joined()
        totals = map(self.spell_score, scores.tolist())
        return writing.with_totals(batch, order, totals, self.before_total)

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        return writing.as_moses(source, batch, added.fields)
