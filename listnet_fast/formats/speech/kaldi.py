"""Kaldi's n-best text, from nbest-to-linear and int2sym.pl: "utterance-rank word word ..."."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._kernels.names import Names
from ..._support.arrays import Ints, ranges
from ...errors import at, quoted
from ..base import Opening
from ..head import Head
from ..streams import InputFile
from ..text.base import TextFormat
from ..text.index import Runs
from ..text.indexed import TextSource
from ..text.layout import Layout
from .archive import entries_in, sizes_from
from .output import KeyedOutput

# Ranks have no leading zeros, unlike the serial numbers that end the ids in a file of references.
_KEY = re.compile(rb"^[ \t]*(\S+)-(0|[1-9]\d{0,8})(?=\s|\Z)", re.MULTILINE)
_LATTICE = re.compile(rb"\S+-\d+\s*\n0[ \t]+\d+[ \t]+\S+")  # a key alone, and then the first arc


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class KaldiSource(TextSource):
    """Within a run, the ranks rise by one from line to line."""

    first_ranks: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # by run

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        runs = slice(self.run_bounds[start], self.run_bounds[stop])
        return super().own_part(start, stop) | {"first_ranks": self.first_ranks[runs]}

    def line_ranks(self) -> Ints:
        return ranges(self.first_ranks, self.first_ranks + self.runs.rows)


class Kaldi(KeyedOutput, TextFormat):
    shape = '"utterance-rank words"'

    def detect(self, head: Head) -> bool:
        if _LATTICE.match(head.data):
            return True
        keys = [found.groups() for line in head.lines if (found := _KEY.match(line))]
        if len(set(keys)) < 0.9 * len(head.lines):
            return False
        return any(int(found[2]) <= 1 for found in _KEY.finditer(head.data))

    def check_per_source(self, name: str, per_source: int | None) -> None:
        """It is not needed, and `open` holds the lists to it."""

    def layout(self, head: Head) -> Layout:
        return Layout(style="kaldi")

    def open(self, heads: Sequence[Head], opening: Opening) -> TextSource:
        if _LATTICE.match(heads[0].data):
            cause = "these are lattices; pass them through nbest-to-linear and int2sym.pl"
            raise at(heads[0].file.name, 1, cause)
        files, names = tuple(head.file for head in heads), Names()
        *columns, ranks = np.hstack([_index(file, k, names) for k, file in enumerate(files)])
        runs, keys = Runs(*columns), names.texts()
        order = np.lexsort((ranks, runs.file, runs.id))
        if (run := _overlapping(runs.take(order), ranks[order])) is not None:
            run = order[run]
            key = quoted(f"{keys[runs.id[run]]}-{ranks[run]}")
            raise at(files[runs.file[run]].name, runs.line[run], f"the key {key} stands twice")
        if opening.by_id:
            runs, ranks = runs.take(order), ranks[order]
        source = KaldiSource.of(self, files, self.layout(heads[0]), runs, keys, opening.by_id)
        assert isinstance(source, KaldiSource)
        sizes, expected = np.bincount(runs.id, runs.rows)[source.ids], opening.input.per_source
        if expected is not None and (sizes != expected).any():
            cause = f"the list does not have {expected:,} hypotheses; leave out --per-source"
            raise source.error(int((sizes != expected).argmax()), cause)
        return replace(source, first_ranks=ranks, cleaning=("spaces",))


def _index(file: InputFile, number: int, names: Names) -> Ints:
    """The rows are the members of `Runs`, and last each run's first rank."""
    found, count, last_id, last_rank = [], 0, -1, -1
    for entries in entries_in(file):
        utterances, ranks = entries.ids_and_ranks()
        ids = names.add(utterances).astype(np.int64)
        goes_on = (np.diff(ids, prepend=last_id) == 0) & (np.diff(ranks, prepend=last_rank) == 1)
        starts = np.flatnonzero(~goes_on)
        columns = [column[starts] for column in (ids, entries.offsets, entries.lines, ranks)]
        found.append(np.stack([*columns, count + starts]))
        count, last_id, last_rank = count + len(ids), ids[-1], ranks[-1]
    ids, offsets, lines, ranks, before = np.hstack(found)
    sizes, rows = sizes_from(offsets, file), np.diff(before, append=count)
    return np.stack([ids, np.full(len(ids), number), offsets, sizes, lines, rows, ranks])


def _overlapping(runs: Runs, ranks: Ints) -> int | None:
    """Of runs in order of id, file and rank, the first with a rank that the one before it has."""
    same_list = (np.diff(runs.id) == 0) & (np.diff(runs.file) == 0)
    overlaps = same_list & (np.diff(ranks) < runs.rows[:-1])
    return int(overlaps.argmax()) + 1 if overlaps.any() else None
