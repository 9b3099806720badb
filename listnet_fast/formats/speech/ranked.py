"""Hypotheses that come with an utterance and a rank, in any order, as lists in memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..._kernels import parsing
from ..._support.arrays import Doubles, Ints, offsets_of
from ..._support.texts import Texts
from ...errors import InputError, quoted
from ..base import Format
from ..memory import MemorySource
from ..schema import UNLABELLED, ColumnGroup, Schema
from ..text.faults import explain


class Hypotheses(NamedTuple):
    """Some hypotheses from one file."""

    name: str  # of the file
    run: int  # the number of the decoding that they come from
    ids: Ints  # their utterances' places among the keys
    ranks: Ints
    texts: Texts
    scores: Doubles | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankedSource(MemorySource):
    origin: str = ""  # the file or folder, for messages
    ranks: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # by line
    runs: Ints | None = None  # by line, if an utterance has hypotheses from several decodings

    @property
    def name(self) -> str:
        return self.origin

    @property
    def schema(self) -> Schema:
        return super().schema._replace(pooled=self.runs is not None)

    def error(self, position: int, cause: str) -> InputError:
        assert self.keys is not None
        key = quoted(self.keys[self.ids[position]])
        return InputError(f"{self.origin}: utterance {key}: {cause}")

    def own_part(self, start: int, stop: int) -> dict[str, Any]:
        lines = slice(self.line_bounds[start], self.line_bounds[stop])
        runs = None if self.runs is None else self.runs[lines]
        return super().own_part(start, stop) | {"ranks": self.ranks[lines], "runs": runs}

    def line_ranks(self) -> Ints:
        return self.ranks

    def line_files(self) -> Ints | None:
        return self.runs


def ranked_source(
    parts: Sequence[Hypotheses], keys: Texts, origin: str, format: Format
) -> RankedSource:
    """A list for each key, in the order of the runs and then of the ranks."""
    sizes = [len(part.ids) for part in parts]
    ids = np.concatenate([part.ids for part in parts])
    ranks = np.concatenate([part.ranks for part in parts])
    runs = np.repeat([part.run for part in parts], sizes)
    order = np.lexsort((ranks, runs, ids))
    ids, ranks, runs = ids[order], ranks[order], runs[order]
    same_list, same_run = np.diff(ids) == 0, np.diff(runs) == 0
    if (twice := same_list & same_run & (np.diff(ranks) == 0)).any():
        line = int(twice.argmax())
        owners = np.searchsorted(offsets_of(sizes), order[line : line + 2], side="right") - 1
        places = " and ".join(dict.fromkeys(parts[owner].name for owner in owners))
        raise InputError(f"{places}: rank {ranks[line]} of {quoted(keys[ids[line]])} stands twice")
    totals = _totals(parts, order)
    source = RankedSource.of(
        offsets_of(np.bincount(ids)),
        () if totals is None else (ColumnGroup(UNLABELLED, 1, True),),
        np.empty((len(ids), 0)) if totals is None else totals[:, None],
        texts=Texts.concatenate([part.texts for part in parts]).take(order),
        totals=totals,
        keys=keys,
        origin=origin,
        ranks=ranks,
        runs=runs if (same_list & ~same_run).any() else None,
    )
    assert isinstance(source, RankedSource) and source.texts is not None
    try:
        parsing.check_texts(source.texts)
    except parsing.Fault as fault:
        raise source.error(ids[fault.place], explain(fault)) from None
    return replace(source, format=format, first_id=None)


def _totals(parts: Sequence[Hypotheses], order: Ints) -> Doubles | None:
    scores = [part.scores for part in parts if part.scores is not None]
    if 0 < len(scores) < len(parts):
        unscored = next(part.name for part in parts if part.scores is None)
        raise InputError(f"{unscored}: its hypotheses have no scores, but the others do")
    return np.concatenate(scores)[order] if scores else None
