"""Run every tuner on the same lists, and print their dev and test scores beside no rescoring.

Without held-out lists, the test score comes from cross-validation. Features given by --feature or
--add come in one at a time, with a table for each, unless --ablate groups them otherwise.

examples:
  listnet-fast compare --nbest dev.nbest --ref dev.ref --test-nbest test.nbest --test-ref test.ref
  listnet-fast compare --nbest dev.nbest --ref dev.ref --add consensus,words --plots figures
  listnet-fast compare --nbest dev.nbest --ref dev.ref --methods listnet,mert --ablate LM0 --json
"""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace

from ..reports.comparison import CONTENDERS, compare
from . import options
from .bar import Bar
from .sets import add_sets, sets_of
from .train import add_features
from .tuning import names


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--methods",
        type=names,
        default=list(CONTENDERS),
        metavar="NAME,...",
        help=f"default: {', '.join(CONTENDERS)}",
    )
    add(
        "--ablate",
        type=names,
        action="append",
        metavar="NAME,...",
        help="a group of features to leave out at first; repeat it to add several in turn",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--plots", metavar="DIR", help="draw tuners.png, convergence.png and range.png there")
    options.add_input(parser)
    options.add_scoring(parser)
    add_features(parser)
    options.add_storage(parser)
    add_sets(parser, "in their place, hold out each of K blocks of the dev lists (default: 4)")


def run(args: Namespace) -> None:
    sets, test = sets_of(args)
    if args.plots:  # a missing extra or a bad folder shows before the work
        from ..reports.plots import draw

        os.makedirs(args.plots, exist_ok=True)
    with Bar() as bar:
        comparison = compare(
            sets,
            test,
            options.scoring_of(args),
            folds=args.cv,
            methods=args.methods,
            add=args.add,
            ablate=args.ablate,
            decoder_only=args.decoder_only,
            curves=bool(args.plots),
            seed=args.seed,
            threads=args.threads,
            progress=bar,
            storage=options.storage_of(args),
        )
    print(json.dumps(comparison.as_dict(), indent=2) if args.json else comparison, flush=True)
    if args.plots:
        draw(comparison, args.plots)
