"""Turn n-best lists and references into the feature and score files that the tuners read."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

import numpy as np

from .._support.parallel import each, thread_count
from .._support.texts import TextLists, Texts
from ..checks.overwriting import check_outputs
from ..errors import InputError
from ..formats.base import BATCH_BYTES, Source
from ..formats.batch import Sparse
from .datfiles import read_tables, write_table
from .scorer import Scorer, add_encoding, add_scorer, commas, open_lists
from .table import Table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_scorer(parser)
    add_encoding(parser)
    add("--reference", "-r", type=commas, default=[], help="files, joined by commas")
    add("--nbest", "-n", type=commas, default=[], help="files, joined by commas")
    add("--scfile", "-S", default="statscore.data")
    add("--ffile", "-F", default="features.data")
    add("--prev-scfile", "-R", type=commas, default=[], help="earlier score files to include")
    add("--prev-ffile", "-E", type=commas, default=[], help="earlier feature files to include")
    add("--factors", "-f", default="", help="those to score, such as 0|2")
    add("--filter", "-l", default="", help="a shell command that rewrites each sentence")
    add("--allow-duplicates", "-d", action="store_true")
    add("--binary", "-b", action="store_true", help="the files are binary in any case")
    add("--verbose", "-v", type=int, help="there is no more to log")


def run(args: Namespace) -> None:
    check_outputs([args.ffile, args.scfile], args.nbest + args.reference, "move it away")
    scorer = Scorer(args.sctype, args.scconfig, args.factors, args.filter)
    scorer.note_unused_settings()
    tables, threads = read_tables(args.prev_ffile, args.prev_scfile), thread_count(None)
    if args.nbest or not tables:
        with ExitStack() as closing:
            source = open_lists(args.nbest, args.encoding, closing, threads)
            references = scorer.references(args.reference, args.encoding, source.ids.max() + 1)
            scorer.warn_of_misfits(source, references, args.reference)
            tables += each(
                lambda part: _extract(part, scorer, references, args.allow_duplicates),
                source.split(BATCH_BYTES),
                threads,
            )
    table = Table.joined(tables)
    if args.prev_ffile and not args.allow_duplicates:
        table = table.distinct_in_statistics()
    if args.encoding != "utf-8" and table.names.joined().max(initial=0) > 127:
        raise InputError("sparse features' names must be ASCII unless the lists are UTF-8")
    write_table(table, args.ffile, args.scfile)


def _extract(source: Source, scorer: Scorer, references: TextLists, duplicates: bool) -> Table:
    columns = [f"{group.label}_{k}" for group in source.groups for k in range(group.width)]
    tables = []
    for batch in source.batches():
        ids = source.ids[batch.first - source.first :][: len(batch)]
        stats = scorer.statistics(batch.texts, references.take(ids))
        with np.errstate(over="ignore"):
            dense = batch.dense.astype(np.float32)
        table = Table(
            np.repeat(ids, np.diff(batch.bounds)),
            columns,
            dense,
            batch.sparse or Sparse.empty(len(dense)),
            batch.names.texts() if batch.sparse else Texts.of([]),
            scorer.kind,
            stats.T.take(batch.text_of, axis=0),
            scorer.config,
        )
        tables.append(table.take(batch.row_of) if duplicates else table.distinct_in_statistics())
    return Table.joined(tables)
