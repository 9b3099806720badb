"""Files of scores that name each hypothesis by its utterance and its rank, in any order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._kernels.names import Names
from ..._support.arrays import Doubles, Ints
from ..._support.texts import Texts
from ...errors import InputError, counted, note, quoted
from ..base import Source
from .archive import read_archive
from .mlm import read_utterances

_RANK_BITS = 32


class Scores(NamedTuple):
    utterances: Texts
    ranks: Ints
    values: Doubles


def archive_scores(pieces: Iterable[bytes], name: str, finite: bool) -> Iterator[Scores]:
    """From lines "utterance-rank number", such as Kaldi's costs."""
    for entries in read_archive(pieces, name):
        yield Scores(*entries.ids_and_ranks(), entries.numbers(finite))


def mlm_scores(pieces: Iterable[bytes], name: str, finite: bool) -> Iterator[Scores]:
    """From the JSON that `mlm score` writes."""
    for found in read_utterances(pieces, name):
        if finite and not np.isfinite(found.scores).all():
            raise InputError(f'{name}: a "score" is missing or infinite, expected a finite number')
        yield Scores(found.keys.take(found.owners), found.ranks, found.scores)


def by_line(scores: Iterable[Scores], source: Source, name: str) -> Doubles:
    """The score in the file `name` for each of the source's hypotheses."""
    keys, numbers = source.keys, source.ids
    if keys is None:
        ids, numbers = np.unique(source.ids, return_inverse=True)
        keys = Texts.of(map(str, ids.tolist()))
    names = Names()
    names.add(keys)

    def key_of(code: int) -> str:
        number, rank = divmod(int(code), 1 << _RANK_BITS)
        return quoted(f"{keys[number]}-{rank}")

    codes = np.repeat(numbers << _RANK_BITS, np.diff(source.line_bounds)) | source.line_ranks()
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    if (shared := np.diff(codes) == 0).any():
        raise InputError(
            f"{name}: the pooled lists have {key_of(codes[shared.argmax()])} twice, so the key "
            "names no one hypothesis; give one number per line, in the order of the hypotheses"
        )
    column, spare = np.full(len(codes), np.nan), 0
    for utterances, ranks, values in scores:
        wanted = names.find(utterances).astype(np.int64) << _RANK_BITS | ranks
        places = np.minimum(np.searchsorted(codes, wanted), len(codes) - 1)
        known = codes[places] == wanted
        places, spare = places[known], spare + int(np.count_nonzero(~known))
        ascending = np.sort(places, kind="stable")
        twice = ~np.isnan(column[order[ascending]]) | (np.diff(ascending, prepend=-1) == 0)
        if twice.any():
            raise InputError(f"{name}: {key_of(codes[ascending[twice.argmax()]])} stands twice")
        column[order[places]] = values[known]
    if (missing := np.isnan(column[order])).any():
        count = counted(int(missing.sum()), "hypothesis", "hypotheses")
        first = key_of(codes[missing.argmax()])
        raise InputError(f"{name} has no number for {count} of {source.name}, such as {first}")
    if spare:
        note(f"{name}: {counted(spare, 'number')} for no hypothesis of {source.name}, not used")
    return column
