"""Opens n-best files, and the files that run parallel to them, as a `Source`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import offsets_of, ranges
from ..errors import InputError
from . import bars
from .columns import read_column
from .index import index, list_bounds
from .schema import Group
from .sentences import read_sentences
from .source import Source
from .streams import Path, open_input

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
    required: Sequence[Group] = (),
    by_id: bool = True,
) -> Source:
    """The lists, without their references, readable until `closing` is closed.

    Every line must have the `required` features. Without `by_id` the lines stay in input order,
    so that one id may come as several lists.
    """
    opened = tuple(open_input(path, files.encoding, closing) for path in as_paths(files.nbest))
    if not opened:
        raise InputError("no n-best file was given")
    runs, keys = index(opened, threads)
    order = np.argsort(runs.id, kind="stable") if by_id else np.arange(len(runs.id))
    lines, ordered = offsets_of(runs.rows), runs.take(order)
    source = Source(
        opened, ordered, list_bounds(ordered, opened), keys, cleaning=("spaces", "segments")
    )
    source = _with_dialect(
        source, [group for group in required if group.name not in files.features]
    )
    for name in files.features:
        if name in (group.name for group in source.groups):
            raise InputError(f"--feature {name}: the lists already have a feature of this name")
    if files.features or files.targets is not None:
        count, rows = int(lines[-1]), ranges(lines[order], lines[order + 1])
        if files.targets is not None:
            source = replace(
                source, targets=read_column(files.targets, count, files.encoding, True)[rows]
            )
        if files.features:
            columns = [
                read_column(path, count, files.encoding)[rows] for path in files.features.values()
            ]
            groups = tuple(Group(name, 1, True) for name in files.features)
            source = replace(source, given=np.stack(columns, axis=1), given_groups=groups)
    if files.src is not None:
        sentences, positions = read_sentences(
            [files.src], source, files.encoding, files.first_id, "source"
        )
        source = replace(source, sources=sentences.take(positions))
    return source


def _with_dialect(source: Source, required: Sequence[Group]) -> Source:
    _, lines = source.sample(_SAMPLE)
    layout = bars.find_layout(lines)
    for file in source.files if len(source.files) > 1 else ():
        runs = source.runs.take(np.flatnonzero(source.runs.file == source.files.index(file)))
        own = bars.find_layout(
            Source(source.files, runs, np.arange(len(runs.id) + 1), None).sample(8)[1]
        )
        if own.features != layout.features:
            raise InputError(
                f"{file.name}: its fields differ from those of the files pooled with it"
            )
    try:
        groups = bars.find_groups(lines, required)
    except InputError as error:
        raise source.error(0, str(error)) from None
    marks = "".join(groups.values())
    return replace(
        source,
        layout=layout,
        groups=tuple(groups),
        marks=marks,
        omits_zeros=bars.omits_zeros(lines),
    )
