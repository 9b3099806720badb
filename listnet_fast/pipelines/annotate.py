"""Writes n-best lists again with further features on every line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import pairwise
from tempfile import TemporaryFile

import numpy as np

from .._support.arrays import Bytes, Doubles, offsets_of
from .._support.parallel import thread_count
from .._support.progress import Progress, quiet
from .._support.texts import Texts
from ..checks.options import InputOptions
from ..checks.runtime import check_runtime
from ..errors import InputError, OptionError
from ..features import LEARNT
from ..features.feature_set import FeatureSet, load_features
from ..features.models.filling import scoring_progress
from ..features.models.options import Runtime
from ..formats.base import BATCH_BYTES, AddedFeatures, Source
from ..formats.batch import Batch
from ..formats.input import Input
from ..formats.opening import open_source
from ..formats.schema import ColumnGroup, width_of
from ..formats.streaming import streamed
from ..formats.streams import Path
from ..lists.preprocessing import Preprocessing
from ..loading.inspection import inspect
from ..loading.voting import with_answer


def annotate(
    files: Input,
    preprocessing: Preprocessing,
    options: InputOptions = InputOptions(),
    runtime: Runtime = Runtime(),
    progress: Progress = quiet,
    out: Path = "-",
) -> Iterator[Bytes]:
    """The lines in input order, with `files.features` and `preprocessing.features` added."""
    if not preprocessing.features and not files.features:
        raise OptionError("there is nothing to add: give --add, --feature or a model")
    for spec in preprocessing.features:
        if spec.kind in LEARNT:
            raise OptionError(f"--add {spec.kind} is learnt from a tuning set: give it to train")
    check_runtime(runtime, preprocessing.features, options.allow_unused)
    threads = thread_count(runtime.threads)
    with ExitStack() as closing:
        lists = inspect(open_source(files, closing, threads), None, files, options)
        features = with_answer(load_features(preprocessing.features, runtime), options)
        for feature in features:
            feature.settle([lists.source])
        feature_set = FeatureSet(features, lists.source.schema, lists.resolved(preprocessing))
        source = feature_set.weighed(lists.source)
        progress = scoring_progress(features, [source], progress)
        added = source.given_groups + feature_set.added
        if source.format.keeps_table:
            yield from _table_with_features(source, feature_set, threads, progress, out)
            return
        template, first = _template(added, source), width_of(source.groups)

        def lines(part: Source) -> Iterator[Texts]:
            for batch in feature_set.batches(part, progress, spans=True):
                values = batch.dense[:, first : first + width_of(added)]
                fields = _fields(batch, template, values, _equals(source))
                yield source.format.write_features(
                    source, batch, AddedFeatures(fields, values.shape[1])
                )

        pieces = streamed(source, lines, "adding features", threads, progress, BATCH_BYTES // 2)
        yield from _in_input_order(pieces, source)


def _table_with_features(
    source: Source, feature_set: FeatureSet, threads: int, progress: Progress, out: Path
) -> Iterator[Bytes]:
    """A table gets a column for each number."""
    from ..formats.tables.marking import with_features
    from ..formats.tables.writing import written

    added, first = source.given_groups + feature_set.added, width_of(source.groups)

    def values(part: Source) -> Iterator[Doubles]:
        for batch in feature_set.batches(part, progress):
            if batch.sparse is not None:
                raise InputError("a table has no place for sparse features; give them to train")
            yield batch.dense[batch.row_of, first : first + width_of(added)]

    found = np.concatenate(list(streamed(source, values, "adding features", threads, progress)))
    names = [name for group in added for name in _labelled(group).columns]
    return written(with_features(source, names, found), out)


def _labelled(group: ColumnGroup) -> ColumnGroup:
    """Labels lose their "@", so that `train` can tell them from the features that it computes."""
    return group._replace(name=group.name.replace("@", "").replace("#", "-"))


def _equals(source: Source) -> str:
    return "=" if source.omits_zeros else "= "


def _template(groups: tuple[ColumnGroup, ...], source: Source) -> str:
    """The dense features in the file's own style, with %r for each value."""
    labels = []
    for group in map(_labelled, groups):
        labels += [(name, 1) for name in group.columns] if source.omits_zeros else [group[:2]]
    taken = {group.name for group in source.groups}
    for name, _ in labels:
        if name in taken:
            raise InputError(f"the lists already have a feature named {name}")
        if set(name) & set("=:"):
            raise InputError(f'"{name}" cannot be a label: it has = or :')
        taken.add(name)
    return "".join(
        f" {name.replace('%', '%%')}{_equals(source)}{' '.join(['%r'] * width)}"
        for name, width in labels
    )


def _fields(batch: Batch, template: str, values: Doubles, equals: str) -> list[str]:
    fields = [template % tuple(row) for row in values.tolist()]
    if batch.sparse is not None:
        # The input's own sparse features are on the line already.
        labels = [f" {name[1:]}{equals}" if name[0] == "@" else "" for name in batch.names.texts()]
        indices, counts = batch.sparse.indices.tolist(), batch.sparse.values.tolist()
        for row, entries in enumerate(pairwise(batch.sparse.indptr.tolist())):
            fields[row] += "".join(
                [f"{label}{counts[k]:g}" for k in range(*entries) if (label := labels[indices[k]])]
            )
    return fields


def _in_input_order(pieces: Iterable[Texts], source: Source) -> Iterator[Bytes]:
    """Lists are read in the order of their ids, but files of scores run parallel to the lines."""
    run_sizes, read_order = source.input_order()
    order = np.argsort(read_order)
    if (np.diff(order) == 1).all():
        yield from (piece.joined() for piece in pieces)
        return
    with TemporaryFile() as held:
        sizes = []
        for piece in pieces:
            held.write(piece.joined().data)
            sizes.append(np.diff(piece.offsets))
        held.flush()
        places = offsets_of(np.concatenate(sizes))[offsets_of(run_sizes[read_order])]
        runs = Texts(np.memmap(held, np.uint8, "r"), places)
        cuts = np.flatnonzero(np.diff(np.cumsum(np.diff(places)[order]) // BATCH_BYTES)) + 1
        yield from (runs.take(some).joined() for some in np.split(order, cuts))
