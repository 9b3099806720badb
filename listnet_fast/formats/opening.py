"""Opens lists, and the files that run parallel to them, as a `Source`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .._support.options import Choice, Text, Whole
from ..errors import InputError, quoted
from . import FORMATS
from .base import MAX_LIST_LINES, FileFormat, Opening, Source
from .columns import read_columns
from .companions import rank_folders
from .head import Head
from .input import Input
from .read_ahead import open_inputs
from .schema import ColumnGroup, feature_name
from .sentences import read_sentences
from .shapes import common_shapes


def open_source(
    files: Input,
    closing: ExitStack,
    threads: int,
    required: Sequence[ColumnGroup] = (),
    by_id: bool = True,
    bounded: bool = False,
) -> Source:
    """The lists, without their references, readable until `closing` is closed.

    Every line must have the `required` features. Without `by_id` the lines stay in input order,
    so that one id may come as several lists. A `bounded` reader keeps little in memory.
    """
    files = _checked(files)
    in_lists = [group for group in required if group.name not in files.features]
    source = _open_lists(Opening(files, threads, closing, in_lists, by_id, bounded))
    if files.first_id is not None and source.format.has_ids:
        source = replace(source, first_id=files.first_id)
    return _with_source_sentences(_with_columns(source, files), files, threads)


def _checked(files: Input) -> Input:
    features = {feature_name(name): path for name, path in files.features.items()}
    if len(features) < len(files.features):
        raise InputError("two --feature options have the same name")
    return files._replace(
        features=features,
        encoding=Text().check("encoding", files.encoding),
        format=Choice(FORMATS).check("format", files.format),
        first_id=Whole().check("first_id", files.first_id),
        per_source=Whole(1, MAX_LIST_LINES).check("per_source", files.per_source),
    )


def _open_lists(opening: Opening) -> Source:
    files = opening.input
    if files.systems:
        from .systems import open_systems

        return open_systems(opening)
    if files.is_frame:
        from .tables.format import open_frame

        return open_frame(opening)
    if files.in_memory:
        from .candidates import open_candidates

        if files.fields:
            raise InputError("fields name the columns of a table, and Candidates have none")
        return open_candidates(opening)
    return _open_files(opening)


def _open_files(opening: Opening) -> Source:
    files = opening.input
    in_folders = any(os.path.isdir(path) or rank_folders(path) for path in files.nbest_paths)
    if files.format == "espnet" or in_folders:
        return FORMATS["espnet"]().open([], opening)
    opened = open_inputs(files.nbest_paths, files.encoding, opening.closing, opening.threads)
    if not opened:
        raise InputError("no n-best file was given")
    heads = [Head(file, files.per_source, bool(files.fields)) for file in opened]
    found = FORMATS[files.format]() if files.format else _recognise(heads[0])
    for head in () if files.format else heads[1:]:
        if type(_recognise(head)) is not type(found) and head.file.size and opened[0].size:
            raise InputError(f"{head.file.name}: its format differs from that of {opened[0].name}")
    if found.takes_fields:
        return found.open(heads, opening)
    if files.fields:
        raise InputError(f"--field is for tables and JSON records, not for --format {files.format}")
    found.check_per_source(opened[0].name, files.per_source)
    return replace(found.open(heads, opening), first_id=found.first_id)


def _recognise(head: Head) -> FileFormat:
    for name in FORMATS:
        found = FORMATS[name]()
        if (found.takes_fields or not head.has_fields) and found.detect(head):
            return found
    if not head.data.strip():
        return FORMATS["moses"]()  # whose reader says that it is empty
    raise InputError(f"{head.file.name}:1: {_why_unknown(head)}")


def _why_unknown(head: Head) -> str:
    """--per-source is suggested only if the lines would then be read rightly."""
    lines = [line.decode(errors="replace").strip() for line in head.lines]
    found = f'found {quoted(lines[0])}, expected "id ||| text ||| features ||| total"'
    # These are the places of the scores that `--per-source` reads.
    texts = [
        re.sub(r"^[-+.\de]+\s*\|\|\||\t[-+.\de]+$", "", line, count=1).strip() for line in lines
    ]
    shapes = common_shapes(texts)
    if re.fullmatch(r'"?[\w. -]*"?([,;\t]"?[\w.-]+"?){2,}', lines[0]):
        return f"{found}; if this is the header of a table, name its columns with --field"
    if shapes:
        name, example = next(iter(shapes.items()))
        cause = f"nearly every line has {name}, such as {quoted(example)}"
        return f"{found} or another known format; {cause}"
    return f"{found}; the lines have no ids, so if each source has N of them, give --per-source N"


def _with_columns(source: Source, files: Input) -> Source:
    """With the files that have one number per hypothesis."""
    for group in source.groups:
        if group.name in files.features:
            raise InputError(
                f"--feature {group.name}: the lists already have a feature of this name"
            )
    if files.targets is not None:
        targets = read_columns([files.targets], source, files.encoding, finite=True)
        source = replace(source, targets=targets[:, 0])
    if files.features:
        given = read_columns(list(files.features.values()), source, files.encoding)
        groups = tuple(ColumnGroup(name, 1, True) for name in files.features)
        source = replace(source, given=given, given_groups=groups)
    return source


def _with_source_sentences(source: Source, files: Input, threads: int) -> Source:
    if files.src is not None:
        sentences, lines = read_sentences([files.src], source, files.encoding, "source")
        return replace(source.placed(lines, len(sentences)), source_sentences=sentences.take(lines))
    held = source.own_sentences("source", threads)
    if held is not None and (wrong := np.diff(held.bounds) != 1).any():
        raise source.error(int(wrong.argmax()), 'expected one "source", as other lists have')
    return replace(source, source_sentences=held)
