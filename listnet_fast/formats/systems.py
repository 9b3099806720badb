"""One file of output per system. Each line is a candidate, with a feature for its system."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._support.arrays import Bytes, Doubles, Ints
from .._support.texts import Texts
from ..errors import InputError
from .base import AddedFeatures, Format, Opening, Source
from .batch import Batch
from .memory import MemorySource
from .schema import SYSTEM, ColumnGroup, feature_name
from .sentences import line_by_line, read_lines
from .streams import Path, name_of
from .text import writing

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_PART = re.compile(r"(?:[^./]|(?<=\d)\.(?=\d))+[./]*")  # the point in "gpt-3.5" divides nothing


def system_names(paths: Sequence[Path]) -> list[str]:
    """The part of each file's name that tells it from the others, so that other sets match.

    "dev/news21.Online-A.en" and "dev/news21.UEdin.en" give "Online-A" and "UEdin". Folders count
    only if some files have the same name.
    """
    names = [_COMPRESSION.sub("", os.path.abspath(path)) for path in paths]
    if len(set(map(os.path.basename, names))) == len(names):
        names = list(map(os.path.basename, names))
    parts = [_PART.findall(f"{name}.") for name in names]
    for end in (-1, 0):
        while all(len(some) > 1 and some[end] == parts[0][end] for some in parts):
            parts = [some[:-1] if end else some[1:] for some in parts]
    return ["".join(some).rstrip("./") for some in parts]


def named_systems(
    systems: Sequence[Path] | Mapping[str, Path],
) -> list[tuple[str, Path]]:
    """Each system's name and file."""
    if isinstance(systems, str | os.PathLike) or len(systems) < 2:
        raise InputError("--systems needs two or more files, one for each system")
    if isinstance(systems, Mapping):
        return list(systems.items())
    return list(zip(system_names(systems), systems, strict=True))


class Systems(Format):
    """Whole lists are written as Moses' lines."""

    first_id = 0
    has_ids = delimits_texts = False

    def write_reordered(self, source: Source, batch: Batch, scores: Doubles) -> Bytes:
        lines = writing.as_moses(source, batch, [f" ||| {x!r}" for x in scores.tolist()])
        return lines.take(writing.best_first(batch, scores)).joined()

    def write_features(self, source: Source, batch: Batch, added: AddedFeatures) -> Texts:
        return writing.as_moses(source, batch, added.fields)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SystemsSource(MemorySource):
    """Its input is the files one after another, each line being a run of its own."""

    first_file: str = ""
    input_lines: Ints | None = None  # by line, its place in the input

    @property
    def name(self) -> str:
        return self.first_file

    @property
    def index_bytes(self) -> int:
        return super().index_bytes + self.size

    def error(self, position: int, cause: str) -> InputError:
        return InputError(f"--systems, line {self.ids[position] + 1}: {cause}")

    def input_order(self) -> tuple[Ints, Ints]:
        assert self.input_lines is not None
        return np.ones_like(self.input_lines), self.input_lines


def open_systems(opening: Opening) -> SystemsSource:
    files = opening.input
    if files.in_memory or files.nbest or files.fields or files.format or files.per_source:
        raise InputError("--systems takes no --nbest, --field, --format or --per-source")
    names, paths = zip(*named_systems(opening.input.systems), strict=True)
    features = [SYSTEM + feature_name(name) for name in names]
    name, count = Counter(features).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} files of --systems would be {name}; give each as NAME=FILE")
    order = _order_of(features, opening.required)
    in_order = [paths[k] for k in order]
    lists = line_by_line([read_lines(path, files.encoding) for path in in_order], in_order)
    texts, bounds = lists.texts, lists.bounds

    # By line: its sentence, its system's column, and its place in the files one after another.
    sentence, column = np.divmod(np.arange(len(texts)), len(paths))
    input_lines = order[column] * len(lists) + sentence
    if not opening.by_id:
        lines, bounds = np.argsort(input_lines), np.arange(len(texts) + 1)
        texts, sentence, column = texts.take(lines), sentence[lines], column[lines]
        input_lines = input_lines[lines]
    source = SystemsSource.of(
        bounds,
        tuple(ColumnGroup(features[k], 1, True) for k in order),
        np.eye(len(paths))[column],
        texts=texts,
        first_file=name_of(paths[0]),
        input_lines=input_lines,
    )
    assert isinstance(source, SystemsSource)
    return replace(source, format=Systems(), ids=sentence[bounds[:-1]])


def _order_of(features: list[str], known: Sequence[ColumnGroup]) -> Ints:
    """The systems in the order of training, so that the order of the files changes no choice."""
    trained = [group.name for group in known if group.name.startswith(SYSTEM)]
    required = [group.name for group in known if group.required]
    if required and set(required) != set(features):
        given, wanted = (
            ", ".join(x.removeprefix(SYSTEM) for x in xs) for xs in (features, required)
        )
        raise InputError(
            f"the systems here are {given}, but training had {wanted}. They are matched by "
            "their files' names; give a system its name as --systems NAME=FILE"
        )
    places = {name: place for place, name in enumerate(trained)}
    return np.argsort([places.get(name, len(places)) for name in features], kind="stable")
