"""One file of output per system. Each line is a candidate, with a feature for its system."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._support.arrays import Bytes, Doubles, Ints, offsets_of
from .._support.parallel import each
from .._support.texts import Texts
from ..errors import InputError
from .base import AddedFeatures, Format, Opening, Source
from .batch import Batch
from .schema import SYSTEM, ColumnGroup, feature_name
from .sentences import common_length, lines_in, read_lines
from .store import IN_MEMORY, Store, Stretches
from .stored import StoredSource
from .streams import Path, are_regular, is_compressed, name_of
from .text import writing

if TYPE_CHECKING:
    from numpy.typing import NDArray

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
class SystemsSource(StoredSource):
    """Its input is the files one after another, each line being a run of its own."""

    BY_LINE = ("rows", "columns")

    first_file: str
    columns: NDArray[np.uint16]  # of each line's system

    @property
    def name(self) -> str:
        return self.first_file

    def error(self, position: int, cause: str) -> InputError:
        return InputError(f"--systems, line {self.ids[position] + 1}: {cause}")

    def own_sentences(self, role: str, threads: int) -> None:
        return None

    def input_order(self) -> tuple[Ints, Ints]:
        places = np.empty(len(self.rows), np.int64)
        places[np.argsort(self.rows)] = np.arange(len(places))
        return np.ones_like(places), places

    def values(self, rows: Stretches) -> tuple[Doubles, None]:
        return np.eye(len(self.groups)).take(self.columns, axis=0), None


def open_systems(opening: Opening) -> SystemsSource:
    files = opening.input
    if files.in_memory or files.nbest or files.fields or files.format or files.per_source:
        raise InputError("--systems takes no --nbest, --field, --format or --per-source")
    names, paths = zip(*named_systems(opening.input.systems), strict=True)
    features = [SYSTEM + feature_name(name) for name in names]
    name, count = Counter(features).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} files of --systems would be {name}; give each as NAME=FILE")
    order, store = _order_of(features, opening.required), Store(opening)
    sizes, filled = zip(*(_store_lines(x, store) for x in _read(paths, opening)), strict=True)
    lines = list(map(len, sizes))
    count = common_length(lines, filled, list(map(name_of, paths)))
    # There is a row and a column for every line, so they take the smallest type.
    starts = offsets_of(lines)[:-1].astype(np.min_scalar_type(store.rows))
    sentences, systems = (
        np.arange(count, dtype=starts.dtype),
        np.arange(len(paths), dtype=np.uint16),
    )
    if opening.by_id:
        ids, per_list, list_bytes = sentences, len(paths), sum(x[:count] for x in sizes)
        rows, columns = sentences[:, None] + starts[order], np.tile(systems, count)
    else:
        ids, per_list = np.tile(sentences, len(paths)), 1
        list_bytes = np.concatenate([x[:count] for x in sizes])
        rows, columns = starts[:, None] + sentences, np.repeat(systems[np.argsort(order)], count)
    return SystemsSource(
        format=Systems(),
        ids=ids.astype(np.int64),
        line_bounds=np.arange(len(ids) + 1) * per_list,
        byte_bounds=offsets_of(list_bytes + per_list * (8 * len(paths) + 1)),
        groups=tuple(ColumnGroup(features[k], 1, True) for k in order),
        total_sign=1,
        first_id=0,
        store=store,
        rows=rows.ravel(),
        columns=columns,
        first_file=name_of(paths[0]),
    )


def _read(paths: Sequence[Path], opening: Opening) -> Sequence[Iterable[Texts]]:
    """Each file's lines in pieces. Those that stay in memory are read whole, and side by side."""
    encoding = opening.input.encoding
    are_plain = are_regular(paths) and not any(map(is_compressed, paths))
    if opening.saves_memory or not are_plain or sum(map(os.path.getsize, paths)) > IN_MEMORY:
        return [lines_in(path, encoding) for path in paths]
    return each(lambda path: [read_lines(path, encoding)], paths, opening.threads)


def _store_lines(pieces: Iterable[Texts], store: Store) -> tuple[Ints, int]:
    """The size of each line, and how many there are up to the last that is not blank."""
    sizes, first, filled = [], store.rows, 0
    for lines in pieces:
        if count := len(lines.without_blank_ending()):
            filled = store.rows - first + count
        store.append([], lines)
        sizes.append(np.diff(lines.offsets))
    return np.concatenate(sizes), filled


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
