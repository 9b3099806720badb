"""ESPnet's decoding folder: keyed files `text` and `score` in a folder for each job and rank."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._kernels.names import Names
from ..._support.arrays import Codes, Doubles
from ..._support.texts import Texts
from ...errors import InputError, quoted
from ..base import FileFormat, Opening, Source
from ..companions import RankFolder, rank_folders
from ..head import Head
from ..streams import read_chunks
from .archive import Entries, read_archive, whole_lines
from .output import KeyedOutput
from .ranked import Collector, Hypotheses


class Espnet(KeyedOutput, FileFormat):
    delimits_texts = False

    def detect(self, head: Head) -> bool:
        return False  # it is known by its folders

    def open(self, heads: Sequence[Head], opening: Opening) -> Source:
        """There are no `heads`, since a decoding may have thousands of files."""
        paths = [os.fspath(path) for path in opening.input.nbest_paths]
        self.check_per_source(paths[0], opening.input.per_source)
        if opening.input.fields:
            raise InputError(f"{paths[0]}: --field needs the files of a table, not their folder")
        decodings: dict[str, list[RankFolder]] = {}
        for path in paths:
            if not (folders := rank_folders(path)):
                raise InputError(
                    f"{path}: expected a file, or ESPnet's decoding folder with 1best_recog/text "
                    "in it or under logdir/output.1"
                )
            decodings.setdefault(folders[0].decoding, []).extend(folders)
        collector = Collector(opening)
        for run, folders in enumerate(decodings.values()):
            for folder in sorted(folders, key=lambda folder: folder.numbers):
                collector.add(_read_rank(folder, run, collector.keys, opening.input.encoding))
        source = collector.source(paths[0], self)
        # Some recipes add each model's share of the score, in a file that has no fixed form.
        has_shares = os.path.exists(os.path.join(folders[0].path, "scores"))
        return replace(source, unused_columns=('the files "scores"',) if has_shares else ())


def _entries(path: str, encoding: str) -> Iterator[Entries]:
    return read_archive(whole_lines(read_chunks(path, encoding), path), path)


def _read_rank(folder: RankFolder, run: int, names: Names, encoding: str) -> Hypotheses:
    """The hypotheses of one rank, which may have none."""
    pieces = [(names.add(x.keys), x.values()) for x in _entries(folder.text, encoding)]
    ids, texts = pieces[0] if pieces else (np.empty(0, np.int32), Texts.of([]))
    if len(pieces) > 1:
        ids = np.concatenate([ids for ids, _ in pieces])
        texts = Texts.concatenate([texts for _, texts in pieces])
    scores = _scores(folder, ids, names, encoding) if os.path.exists(folder.score) else None
    return Hypotheses(folder.text, run, ids, np.full(len(ids), folder.rank), texts, scores)


def _scores(folder: RankFolder, ids: Codes, names: Names, encoding: str) -> Doubles:
    """The score of each of these utterances, which the file may have in another order."""
    by_id, lines = np.full(len(names) + 1, np.nan), 0  # the last is for keys that no text has
    for entries in _entries(folder.score, encoding):
        by_id[names.find(entries.keys)] = entries.numbers()
        lines += len(entries.keys)
    scores: Doubles = by_id.take(ids)
    if (missing := np.isnan(scores)).any():
        key = names.texts()[ids[missing.argmax()]]
        raise InputError(f"{folder.score} has no line for {quoted(key)}, but {folder.text} has")
    if lines != len(ids):
        raise InputError(f"{folder.score} has {lines:,} lines, but {folder.text} has {len(ids):,}")
    return scores
