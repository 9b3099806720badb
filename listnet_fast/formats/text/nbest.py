"""Opens n-best files, and the files that run parallel to them, as a `Source`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._kernels.parsing import first_record
from ..._support.texts import TextLists
from ...errors import InputError
from ..columns import read_columns
from ..schema import UNLABELLED, ColumnGroup
from ..sentences import read_sentences
from ..streams import Path, open_input
from . import bars, dense
from .index import MAX_LIST_LINES, index, list_bounds
from .indexed import Source
from .layout import FAIRSEQ, Layout, recognise

_SAMPLE = 48  # the lists whose first lines show the layout and the dense features


class Input(NamedTuple):
    """One set of n-best lists with the files that belong to it."""

    nbest: Path | Sequence[Path]  # several files are pooled by id
    refs: Path | Sequence[Path] = ()
    src: Path | None = None
    targets: Path | None = None
    features: Mapping[str, Path] = {}  # further columns, by name
    encoding: str = "utf-8"
    first_id: int | None = None  # the id of the first sentence, if the files do not show it
    per_source: int | None = None  # the lines of each list, for files without ids


def as_paths(paths: Path | Sequence[Path]) -> list[Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def paths_of(*sets: Input) -> list[Path]:
    paths: list[Path | None] = []
    for files in sets:
        paths += [*as_paths(files.nbest), *as_paths(files.refs), files.src, files.targets]
        paths += files.features.values()
    return [path for path in paths if path is not None]


def open_nbest(
    files: Input,
    closing: ExitStack,
    threads: int,
    required: Sequence[ColumnGroup] = (),
    by_id: bool = True,
) -> Source:
    """The lists, without their references, readable until `closing` is closed.

    Every line must have the `required` features. Without `by_id` the lines stay in input order,
    so that one id may come as several lists.
    """
    if files.per_source is not None and not 1 <= files.per_source <= MAX_LIST_LINES:
        raise InputError(
            f"--per-source is {files.per_source}, expected 1 to the limit of {MAX_LIST_LINES:,}"
        )
    opened = tuple(open_input(path, files.encoding, closing) for path in as_paths(files.nbest))
    if not opened:
        raise InputError("no n-best file was given")
    layout, *others = (recognise(file, files.per_source) for file in opened)
    for file, other in zip(opened[1:], others, strict=True):
        if other != layout and file.size and opened[0].size:
            raise InputError(f"{file.name}: its format differs from that of {opened[0].name}")
    runs, keys = index(opened, layout.style, files.per_source or 0, threads)
    order = np.argsort(runs.id, kind="stable") if by_id else np.arange(len(runs.id))
    ordered = runs.take(order)
    first_id = layout.first_id if files.first_id is None or files.per_source else files.first_id
    source = Source(opened, ordered, list_bounds(ordered, opened), keys, layout, first_id=first_id)
    source = _with_dialect(source, [g for g in required if g.name not in files.features])
    for name in files.features:
        if name in (group.name for group in source.groups):
            raise InputError(f"--feature {name}: the lists already have a feature of this name")
    if files.targets is not None:
        targets = read_columns([files.targets], runs.rows, order, files.encoding, finite=True)
        source = replace(source, targets=targets[:, 0])
    if files.features:
        given = read_columns(list(files.features.values()), runs.rows, order, files.encoding)
        groups = tuple(ColumnGroup(name, 1, True) for name in files.features)
        source = replace(source, given=given, given_groups=groups)
    if files.src is None:
        return replace(source, sources=_one_each(source, source.inline("source", threads)))
    sentences, lines = read_sentences([files.src], source, files.encoding, "source")
    return replace(source.placed(lines, len(sentences)), sources=sentences.take(lines))


def _one_each(source: Source, sentences: TextLists | None) -> TextLists | None:
    if sentences is not None and (wrong := np.diff(sentences.bounds) != 1).any():
        raise source.error(int(wrong.argmax()), 'expected one "source", as other lists have')
    return sentences


def _bars_layout(source: Source, lines: Sequence[bytes]) -> Layout:
    layout = bars.find_layout(lines)
    for number, file in enumerate(source.files) if len(source.files) > 1 else ():
        runs = source.runs.take(np.flatnonzero(source.runs.file == number))
        alone = Source(source.files, runs, np.arange(len(runs.id) + 1), None)
        own = bars.find_layout(alone.sample(_SAMPLE)[1])
        lone_score = layout.features in (own.total, layout.total) and own.total != layout.total
        if (own.features, own.extras) != (layout.features, layout.extras) or lone_score:
            raise InputError(
                f"{file.name}: its fields differ from those of the files pooled with it"
            )
    return layout


def _feature_fields(source: Source, lines: Sequence[bytes]) -> tuple[Layout, list[bytes]]:
    """The whole layout, and the features of the sample lines as the parser will see them."""
    layout = source.layout
    if layout.style == "bars":
        layout = _bars_layout(source, lines)
        return layout, [bars.feature_field(line, layout) for line in lines]
    if layout.style not in ("json", "svmlight"):
        token_scores = layout.style in FAIRSEQ and layout.extras
        return layout, [b"0" * source.has_total + b" logprob= 0 pieces= 0" * token_scores]
    records = [r for line in lines if (r := first_record(line, layout._replace(extras=True)))]
    fields, totals, targets = ([record[k] for record in records] for k in range(3))
    if layout.style == "json":
        # As in the other formats, a score that stands alone is a feature as well as the total.
        alone = any(totals) and not any(fields)
        layout = Layout(3, 2, 2 if any(totals) else -1, "json", not alone, any(targets))
        fields = [b"0"] if alone else fields
    return layout, fields


def _with_dialect(source: Source, required: Sequence[ColumnGroup]) -> Source:
    _, lines = source.sample(_SAMPLE)
    layout, fields = _feature_fields(source, lines)
    if layout.style == "json" and UNLABELLED in (group.name for group in required):
        layout = layout._replace(extras=False)
    try:
        groups = dense.find_groups(fields, required, layout.style == "bars")
    except InputError as error:
        raise source.error(0, str(error)) from None
    cleaning: tuple[str, ...] = () if layout.style == "json" else ("spaces", "segments")
    if layout.style == "bars" and all(b"|COL|" in line for line in lines):
        cleaning += ("factors",)
    return replace(
        source,
        layout=layout,
        groups=tuple(groups),
        marks="".join(groups.values()),
        omits_zeros=dense.omits_zeros(fields) if layout.style == "bars" else layout.whole_lines,
        cleaning=cleaning,
    )
