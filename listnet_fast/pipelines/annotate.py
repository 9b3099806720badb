"""Writes n-best lists again with further features on every line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import numpy as np

from .._support.arrays import Bytes, Doubles, offsets_of
from .._support.parallel import stream, thread_count
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..errors import InputError
from ..features.extend import FeatureSet
from ..formats.batch import Batch
from ..formats.schema import ColumnGroup, width_of
from ..formats.text.indexed import BATCH_BYTES, Source
from ..formats.text.nbest import Input, open_nbest
from ..formats.text.writing import with_features
from ..lists.container import Preprocessing

if TYPE_CHECKING:
    from ..features.model_score import ModelScore

_STAGE = "adding features"


def annotate(
    files: Input,
    reading: Preprocessing,
    model: ModelScore | None = None,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Iterator[Bytes]:
    """The lines in input order, with `files.features`, `reading.features` and the model's score."""
    threads = thread_count(threads)
    with ExitStack() as closing:
        source = open_nbest(files, closing, threads)
        source = replace(source, cleaning=source.cleaning + reading.subwords)
        feature_set, size = FeatureSet.of(source, reading), source.size
        added = feature_set.groups[
            len(source.groups) : len(feature_set.groups) - feature_set.has_total
        ]
        template = _template(added if model is None else (*added, ColumnGroup(model.name)), source)
        first = width_of(source.groups)
        if model is not None:
            model.load(has_sources=source.sources is not None)

        def lines(batch: Batch) -> Texts:
            values, size_here = batch.dense[:, first : first + width_of(added)], len(batch.data)
            if model is None:
                progress(_STAGE, size_here, size)
            else:
                scores = model(batch, lambda share: progress(_STAGE, int(share * size_here), size))
                values = np.column_stack([values, scores])
            fields = _fields(batch, template, values, _equals(source))
            return with_features(source, batch, fields, values.shape[1])

        def work(part: Source) -> Texts:
            return Texts.concatenate(list(map(lines, feature_set.batches(part, marked=True))))

        # A model uses every core by itself.
        parts = source.split(BATCH_BYTES // 2)
        pieces = stream(work, parts, threads) if model is None else map(work, parts)
        yield from _in_input_order(pieces, source)


def _equals(source: Source) -> str:
    return "=" if source.omits_zeros else "= "


def _template(groups: tuple[ColumnGroup, ...], source: Source) -> str:
    """The dense features in the file's own style, with %r for each value.

    Labels lose their "@", so that `train` can tell them from the features that it computes.
    """
    labels = []
    for group in groups:
        group = group._replace(name=group.name.replace("@", "").replace("#", "-"))
        labels += [(name, 1) for name in group.columns] if source.omits_zeros else [group[:2]]
    taken = {group.name for group in source.groups}
    for name, _ in labels:
        if name in taken:
            raise InputError(f"the lists already have a feature named {name}")
        if name.split() != [name] or set(name) & set("=:|"):
            raise InputError(f'"{name}" cannot be a label: it has a space or one of = : |')
        taken.add(name)
    return "".join(
        f" {name.replace('%', '%%')}{_equals(source)}{' '.join(['%r'] * width)}"
        for name, width in labels
    )


def _fields(batch: Batch, template: str, values: Doubles, equals: str) -> list[str]:
    fields = [template % tuple(row) for row in values.tolist()]
    if batch.sparse is not None:
        labels = [name[0] == "@" and f" {name[1:]}{equals}" for name in batch.names.texts()]
        indices, counts = batch.sparse.indices.tolist(), batch.sparse.values.tolist()
        for row, entries in enumerate(pairwise(batch.sparse.indptr.tolist())):
            fields[row] += "".join(
                [f"{label}{counts[k]:g}" for k in range(*entries) if (label := labels[indices[k]])]
            )
    return fields


def _in_input_order(pieces: Iterable[Texts], source: Source) -> Iterator[Bytes]:
    """Lists are read in the order of their ids, but files of scores run parallel to the lines."""
    order = np.lexsort((source.runs.offset, source.runs.file))
    if (np.diff(order) == 1).all():
        yield from (piece.joined() for piece in pieces)
        return
    with TemporaryFile() as held:
        sizes = []
        for piece in pieces:
            held.write(piece.joined().data)
            sizes.append(np.diff(piece.offsets))
        held.flush()
        places = offsets_of(np.concatenate(sizes))[offsets_of(source.runs.rows)]
        runs = Texts(np.memmap(held, np.uint8, "r"), places)
        cuts = np.flatnonzero(np.diff(np.cumsum(np.diff(places)[order]) // BATCH_BYTES)) + 1
        yield from (runs.take(some).joined() for some in np.split(order, cuts))
