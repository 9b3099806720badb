"""Applies a model to n-best lists, a few at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from .._kernels.screen import first_highest
from .._support.arrays import Bytes, Doubles, offsets_of, ranges
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.input import Input
from ..formats.speech.output import ids_of, keyed_lines
from ..formats.streams import Path
from .alignment import aligned_items, aligned_lines
from .prepared import PreparedModel


def best_lines(source: Source, batch: Batch, scores: Doubles, with_ids: str | None = None) -> Texts:
    """A line for the highest score of each list: in one of the `ID_STYLES`, or the format's own."""
    rows = first_highest(scores, batch.bounds)
    if with_ids:
        return keyed_lines(source, batch, rows, with_ids)
    return source.format.write_best(source, batch, rows, scores)


def output_of(chosen: Iterable[Texts], source: Source, with_ids: str | None) -> Iterator[Bytes]:
    """The bytes of `best_lines`. Lines that name their lists need no blank ones for missing ids."""
    return (lines.joined() for lines in chosen) if with_ids else aligned_lines(chosen, source)


def by_line(batch: Batch, values: Doubles) -> Doubles:
    return values[batch.row_of]


def marked_table(
    source: Source, scores: Iterable[Doubles], reorder: bool, out: Path
) -> Iterator[Bytes]:
    """A table's own records with the choices marked. `scores` are by line."""
    from ..formats.tables.marking import with_choices
    from ..formats.tables.writing import written

    return written(with_choices(source, np.concatenate(list(scores)), reorder), out)


def rescore(
    model: PreparedModel,
    files: Input,
    reorder: bool = False,
    progress: Progress = quiet,
    with_ids: str | None = None,
    out: Path = "-",
) -> Iterator[Bytes]:
    """The output of the `rescore` command, piece by piece. `out` is the name that it will have."""
    with ExitStack() as closing:
        lists = model.open(files, closing)
        source = lists.source
        if source.format.keeps_table and not with_ids:
            yield from marked_table(source, model.scored(lists, by_line, progress), reorder, out)
        elif reorder:
            write = partial(source.format.write_reordered, source)
            yield from model.scored(lists, write, progress, spans=True)
        else:
            chosen = model.scored(lists, partial(best_lines, source, with_ids=with_ids), progress)
            yield from output_of(chosen, source, with_ids)


def _best_texts(batch: Batch, scores: Doubles) -> Texts:
    return batch.texts.texts.take(batch.text_of[first_highest(scores, batch.bounds)])


def best_texts(model: PreparedModel, files: Input) -> list[str]:
    with ExitStack() as closing:
        lists = model.open(files, closing)
        return aligned_items(model.scored(lists, _best_texts), lists.source, str)


def best_texts_by_id(model: PreparedModel, files: Input) -> dict[str, str]:
    with ExitStack() as closing:
        lists = model.open(files, closing)
        texts = [text for part in model.scored(lists, _best_texts) for text in part]
        return dict(zip(ids_of(lists.source), texts, strict=True))


def scores_by_list(model: PreparedModel, files: Input) -> list[Doubles]:
    def by_list(batch: Batch, scores: Doubles) -> list[Doubles]:
        return np.split(scores[batch.row_of], batch.line_bounds[1:-1])

    with ExitStack() as closing:
        lists = model.open(files, closing)
        return aligned_items(model.scored(lists, by_list), lists.source, partial(np.empty, 0))


def scores_in_input_order(model: PreparedModel, files: Input) -> Doubles:
    with ExitStack() as closing:
        lists = model.open(files, closing)
        by_list = np.concatenate(list(model.scored(lists, by_line)))
        sizes, order = lists.source.input_order()
    starts, scores = offsets_of(sizes), np.empty_like(by_list)
    scores[ranges(starts[order], starts[order + 1])] = by_list
    return scores
