"""SVMlight and LETOR: "target qid:id index:value ... # text". LightGBM leaves out the qid."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..._kernels.parsing import first_record
from ..._support.arrays import Doubles, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import InputError, at, quoted
from ..base import AddedFeatures, Opening, Source
from ..batch import Batch
from ..companions import query_file
from ..head import NUMBER, Head, share
from ..schema import ColumnGroup
from ..speech.archive import entries_in, sizes_from
from ..streams import InputFile, read_utf8
from . import writing
from .base import Dialect, TextFormat
from .index import Runs
from .indexed import TextSource
from .layout import Layout


class Svmlight(TextFormat):
    shape = '"target qid:id index:value ..."'
    writes_records = delimits_texts = True

    def detect(self, head: Head) -> bool:
        lines = [line for line in head.lines if line.lstrip()[:1] != b"#"]
        return share(rb"^\s*\S+\s+qid:", lines) > 0.5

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


class LightGbm(Svmlight):
    """The lines have no qid. A file beside them holds the size of each list."""

    shape = '"target index:value ..."'
    first_id = 0
    has_ids = False

    def detect(self, head: Head) -> bool:
        lines = [line for line in head.lines if line.lstrip()[:1] != b"#"]
        return share(rb"^\s*%b\s+\d+:%b(\s+\d+:|\s*#|\s*$)" % (NUMBER, NUMBER), lines) > 0.5

    def check_per_source(self, name: str, per_source: int | None) -> None:
        if per_source is None and query_file(name) is None:
            raise InputError(
                f'{name}: the lines have no "qid:"; add it, put the size of each list into '
                f"{name}.query as for LightGBM, or give --per-source N"
            )

    def layout(self, head: Head) -> Layout:
        return Layout(style="lightgbm")

    def index(
        self, files: Sequence[InputFile], layout: Layout, opening: Opening
    ) -> tuple[Runs, Texts | None]:
        if len(files) > 1:
            raise InputError(
                f"{files[1].name}: lines without qid cannot be pooled; give it as --extra-nbest"
            )
        if (query := query_file(files[0].name)) is None:
            return super().index(files, layout, opening)
        sizes, expected = _list_sizes(query, opening.input.encoding), opening.input.per_source
        if expected is not None and (sizes != expected).any():
            raise InputError(f"{query}: not every size is {expected:,}; leave out --per-source")
        return _runs(files[0], sizes, query), None


def _runs(file: InputFile, sizes: Ints, query: str) -> Runs:
    """One run for each of the `sizes`, which are those in the file `query`."""
    starts, count, offsets, lines = offsets_of(sizes)[:-1], 0, [], []
    for entries in entries_in(file):
        hypotheses = np.flatnonzero(~entries.keys.start_with("#"))
        first, last = np.searchsorted(starts, [count, count + len(hypotheses)])
        leading = hypotheses[starts[first:last] - count]
        offsets.append(entries.offsets[leading])
        lines.append(entries.lines[leading])
        count += len(hypotheses)
    if count != sizes.sum() or not count:
        raise InputError(
            f"{query}: the sizes add up to {sizes.sum():,}, "
            f"but {file.name} has {count:,} hypotheses"
        )
    ids, offset = np.arange(len(sizes)), np.concatenate(offsets)
    return Runs(ids, 0 * ids, offset, sizes_from(offset, file), np.concatenate(lines), sizes)


def _list_sizes(path: str, encoding: str) -> Ints:
    sizes = []
    for number, line in enumerate(read_utf8(path, encoding).split(b"\n"), 1):
        if line := line.strip():
            if not re.fullmatch(rb"0*[1-9]\d{0,8}", line):
                raise at(path, number, f"found {quoted(line)}, expected the size of a list")
            sizes.append(int(line))
    return np.array(sizes, np.int64)
