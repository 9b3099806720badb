"""Applies a model to n-best lists, a few at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from .._kernels.screen import first_highest
from .._support.arrays import Bytes, Doubles
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..formats.base import Source
from ..formats.batch import Batch
from ..formats.input import Input
from .alignment import aligned_items, aligned_lines
from .prepared import PreparedModel


def best_lines(source: Source, batch: Batch, scores: Doubles) -> Texts:
    """A line for the highest score of each list, as the lists' format writes it."""
    return source.format.write_best(source, batch, first_highest(scores, batch.bounds), scores)


def rescore(
    model: PreparedModel, files: Input, reorder: bool = False, progress: Progress = quiet
) -> Iterator[Bytes]:
    """The output of the `rescore` command, piece by piece."""
    with ExitStack() as closing:
        lists = model.open(files, closing)
        source = lists.source
        if reorder:
            write = partial(source.format.write_reordered, source)
            yield from model.scored(lists, write, progress, spans=True)
        else:
            chosen = model.scored(lists, partial(best_lines, source), progress)
            yield from aligned_lines(chosen, source)


def best_texts(model: PreparedModel, files: Input) -> list[str]:
    def best(batch: Batch, scores: Doubles) -> Texts:
        return batch.texts.texts.take(batch.text_of[first_highest(scores, batch.bounds)])

    with ExitStack() as closing:
        lists = model.open(files, closing)
        return aligned_items(model.scored(lists, best), lists.source, str)


def scores_by_list(model: PreparedModel, files: Input) -> list[Doubles]:
    def by_list(batch: Batch, scores: Doubles) -> list[Doubles]:
        return np.split(scores[batch.row_of], batch.line_bounds[1:-1])

    with ExitStack() as closing:
        lists = model.open(files, closing)
        return aligned_items(model.scored(lists, by_list), lists.source, partial(np.empty, 0))
