"""Output that names each list: Kaldi's keyed text, and sclite's trn."""

from __future__ import annotations

import numpy as np

from ..._support.arrays import Bytes, Doubles, Ints
from ..._support.texts import Texts
from ...errors import quoted
from ..base import AddedFeatures, Format, Source
from ..batch import Batch
from ..text import writing

ID_STYLES = ("kaldi", "trn")


def _own_part(source: Source, batch: Batch) -> Source:
    start = batch.first - source.first
    return source.part(start, start + len(batch))


def ids_of(source: Source) -> list[str]:
    """The id of each list, as it is written."""
    return list(source.keys.take(source.ids) if source.keys else map(str, source.ids.tolist()))


def _texts(batch: Batch, rows: Ints) -> list[str]:
    return [line.strip() for line in batch.texts.texts.as_lines(batch.text_of[rows])]


def keyed_lines(source: Source, batch: Batch, rows: Ints, style: str = "kaldi") -> Texts:
    """For one row of each list, "id text" or, in the `style` "trn", "text (id)"."""
    part = _own_part(source, batch)
    ids = ids_of(part)
    for position, key in enumerate(ids):
        if key.split() != [key]:
            raise part.error(position, f"the id {quoted(key)} is not one word, so it is no key")
    pairs = zip(ids, _texts(batch, rows), strict=True)
    if style == "trn":
        return Texts.of(f"{text} ({key})\n" for key, text in pairs)
    return Texts.of(f"{key} {text}\n" for key, text in pairs)


class KeyedOutput(Format):
    """Lists whose choices are written with their ids."""

    writes_records = True

    def write_best(self, source: Source, batch: Batch, rows: Ints, scores: Doubles) -> Texts:
        return keyed_lines(source, batch, rows)

    def write_reordered(self, source: Source, batch: Batch, scores: Doubles) -> Bytes:
        """Lines "id-rank text". Each keeps its rank, so that keyed files of scores still fit."""
        part, order = _own_part(source, batch), writing.best_first(batch, scores)
        ids = np.repeat(np.array(ids_of(part), object), np.diff(batch.line_bounds))
        ranks, texts = part.line_ranks()[order].tolist(), _texts(batch, batch.row_of[order])
        lines = zip(ids, ranks, texts, strict=True)
        return Texts.of(f"{key}-{rank} {text}\n" for key, rank, text in lines).joined()

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        return writing.as_moses(source, batch, added.fields)
