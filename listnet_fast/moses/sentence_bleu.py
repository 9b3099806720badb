"""Print Moses' BLEU+1, from 0 to 1, for each line of standard input."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

import numpy as np

from .._support.arrays import Floats, Ints
from .._support.parallel import stream, thread_count
from .._support.texts import TextLists, Texts
from ..formats.base import BATCH_BYTES, Source
from ..formats.sentences import read_lines
from .scorer import Scorer, add_encoding, open_lists


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("references", nargs="+", metavar="REF")
    add_encoding(parser)


def run(args: Namespace) -> None:
    scorer, threads = Scorer(), thread_count(None)

    def lines(stats: Floats, columns: Ints) -> bytes:
        values, which = np.unique(scorer.metric.sentence(stats), return_inverse=True)
        printed = Texts.of(f"{value / 100:g}\n" for value in values.tolist())
        return printed.take(which[columns]).joined().tobytes()

    def scored(part: Source) -> bytes:
        """Each change of id moves to the next reference, whatever the id."""
        return b"".join(
            lines(
                scorer.statistics(batch.texts, refs.part(batch.first, batch.first + len(batch))),
                batch.text_of[batch.row_of],
            )
            for batch in part.batches()
        )

    if args.program == "sentence-bleu":
        hyps = TextLists.singletons(read_lines("-", args.encoding))
        refs = scorer.references(args.references, args.encoding, len(hyps))
        stats = scorer.statistics(hyps, refs.part(0, len(hyps)))
        sys.stdout.buffer.write(lines(stats, np.arange(len(hyps))))
        return
    with ExitStack() as closing:
        source = open_lists(["-"], args.encoding, closing, threads, by_id=False)
        refs = scorer.references(args.references, args.encoding, len(source))
        sys.stdout.buffer.writelines(stream(scored, source.split(BATCH_BYTES), threads))
