"""Hypotheses that come with an utterance and a rank, in any order, as lists."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._kernels import parsing
from ..._kernels.names import Names
from ..._support.arrays import Codes, Doubles, Ints, offsets_of
from ..._support.texts import TextLists, Texts
from ...errors import InputError, quoted
from ..base import MAX_LIST_LINES, Format, Opening
from ..schema import UNLABELLED, ColumnGroup, Schema
from ..store import Store, Stretches
from ..stored import StoredSource
from ..text.faults import explain


class Hypotheses(NamedTuple):
    """Some hypotheses from one file."""

    name: str  # of the file
    run: int  # the number of the decoding that they come from
    ids: Codes  # their utterances' places among the keys
    ranks: Ints
    texts: Texts
    scores: Doubles | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankedSource(StoredSource):
    BY_LINE = ("rows", "ranks", "runs")

    origin: str  # the file or folder, for messages
    ranks: Codes
    runs: Codes | None  # if an utterance has hypotheses from several decodings
    held_references: TextLists | None = None

    @property
    def name(self) -> str:
        return self.origin

    @property
    def schema(self) -> Schema:
        return super().schema._replace(pooled=self.runs is not None)

    def error(self, position: int, cause: str) -> InputError:
        assert self.keys is not None
        return _error(self.origin, self.keys[self.ids[position]], cause)

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        return super().own_part(start, stop) | {"held_references": None}

    def own_sentences(self, role: str, threads: int) -> TextLists | None:
        return self.held_references if role == "references" else None

    def values(self, rows: Stretches) -> tuple[Doubles, Doubles | None]:
        scores = self.store.numbers(rows)
        return scores, scores[:, 0] if self.has_total else None

    def line_ranks(self) -> Ints:
        return self.ranks.astype(np.int64)

    def line_files(self) -> Ints | None:
        return None if self.runs is None else self.runs.astype(np.int64)


def _error(name: str, key: str, cause: str) -> InputError:
    return InputError(f"{name}: utterance {quoted(key)}: {cause}")


class _Part(NamedTuple):
    """What is remembered of `Hypotheses` once they are stored."""

    name: str
    run: int
    rows: int
    has_scores: bool


class Collector:
    """Stores hypotheses run after run. `keys` numbers their utterances."""

    def __init__(self, opening: Opening) -> None:
        self.keys, self._store = Names(), Store(opening)
        self._parts: list[_Part] = []
        self._ids, self._ranks, self._sizes = array("i"), array("i"), array("i")  # by row

    def add(self, found: Hypotheses) -> None:
        if not len(found.ids):
            return
        part = _Part(found.name, found.run, len(found.ids), found.scores is not None)
        self._parts.append(part)
        if part.has_scores != self._parts[0].has_scores:
            unscored = self._parts[0] if part.has_scores else part
            raise InputError(f"{unscored.name}: its hypotheses have no scores, but the others do")
        try:
            parsing.check_texts(found.texts)
        except parsing.Fault as fault:
            key = self.keys.texts()[found.ids[fault.place]]
            raise _error(found.name, key, explain(fault)) from None
        self._store.append([] if found.scores is None else [found.scores], found.texts)
        offsets = found.texts.offsets
        self._ids.frombytes(found.ids.tobytes())
        self._ranks.frombytes(found.ranks.astype(np.int32).tobytes())
        self._sizes.frombytes((offsets[1:] - offsets[:-1]).astype(np.int32).tobytes())

    def source(self, origin: str, format: Format) -> RankedSource:
        """A list for each key, in the order of the runs and then of the ranks."""
        if not self._parts:
            raise InputError(f"{origin}: there is no hypothesis in it")
        keys, has_scores = self.keys.texts(), self._parts[0].has_scores
        ids, ranks, sizes = (
            np.frombuffer(x, np.int32) for x in (self._ids, self._ranks, self._sizes)
        )
        _, runs_by_part, counts, _ = zip(*self._parts, strict=True)
        lines = np.bincount(ids)
        list_bytes = np.bincount(ids, sizes).astype(np.int64) + lines * (8 * has_scores + 1)
        runs = np.repeat(np.array(runs_by_part, np.int32), counts)
        rows = np.lexsort((ranks, runs, ids))
        ids, ranks, runs = ids[rows], ranks[rows], runs[rows]
        same_list, same_run = ids[1:] == ids[:-1], runs[1:] == runs[:-1]
        if (twice := same_list & same_run & (ranks[1:] == ranks[:-1])).any():
            line = int(twice.argmax())
            owners = np.searchsorted(offsets_of(counts), rows[line : line + 2], side="right") - 1
            places = " and ".join(dict.fromkeys(self._parts[owner].name for owner in owners))
            key = quoted(keys[ids[line]])
            raise InputError(f"{places}: rank {ranks[line]} of {key} stands twice")
        if lines.max() > MAX_LIST_LINES:
            cause = f"the list is past the limit of {MAX_LIST_LINES:,} hypotheses"
            raise _error(origin, keys[int(lines.argmax())], cause)
        return RankedSource(
            format=format,
            ids=np.arange(len(lines)),
            line_bounds=offsets_of(lines),
            byte_bounds=offsets_of(list_bytes),
            keys=keys,
            groups=(ColumnGroup(UNLABELLED, 1, True),) if has_scores else (),
            has_total=has_scores,
            total_sign=1,
            store=self._store,
            rows=rows,
            origin=origin,
            ranks=ranks,
            runs=runs if (same_list & ~same_run).any() else None,
        )
