"""Run every tuner on the same lists, and print their dev and test scores beside a baseline.

Without held-out lists, the test score comes from cross-validation. Features given by --feature or
--add, and models, come in one at a time, with a table for each, unless --ablate or --stage groups
them otherwise.

examples:
  listnet-fast compare --nbest dev.nbest --ref dev.ref --test-nbest test.nbest --test-ref test.ref
  listnet-fast compare --nbest dev.nbest --ref dev.ref --add consensus,words --plots figures
  listnet-fast compare --nbest dev.nbest --ref dev.ref --methods listnet,mert --latex table.tex
  listnet-fast compare --nbest dev.nbest --ref dev.ref --src dev.src --feature-model nce.model \\
      --feature-model soul.model --stage nce --stage soul --stage nce,soul
"""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from .._support.options import NameList
from ..checks.unused import refuse_unused
from ..formats.input import Input
from ..formats.streams import print_result, replacing
from ..pipelines.train import ReadOptions
from ..reports.comparison import CONTENDERS, compare
from ..reports.options import VerdictOptions
from ..reports.results import Comparison
from . import options
from .bar import Bar
from .declared import add_declared
from .sets import add_sets, sets_of
from .tuning import add_reading, reading_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--methods",
        default=list(CONTENDERS),
        metavar="NAME,...",
        help=f"default: {', '.join(CONTENDERS)}",
    )
    add(
        "--ablate",
        action="append",
        metavar="NAME,...",
        help="a group of features to leave out at first; repeat it to add several in turn",
    )
    add(
        "--stage",
        action="append",
        metavar="NAME,...",
        help="like --ablate, but each group is added to the base alone; groups may share features",
    )
    add("--seed", default=0, metavar="N", help="default: 0")
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--csv", metavar="FILE", help="also write the table for a spreadsheet")
    add("--latex", metavar="FILE", help="also write it as a LaTeX tabular")
    add("--plots", metavar="DIR", help="draw the gains there; with paper also the 2015 curves")
    add("--plot-format", metavar="NAME,...", help="any of png, pdf and svg (default: png,pdf)")
    add_declared(parser.add_argument_group("verdict"), VerdictOptions)
    options.add_input(parser)
    options.add_metric(parser)
    add_reading(parser)
    add_sets(parser, "in their place, hold out each of K blocks of the dev lists (default: 4)")


def run(args: Namespace) -> None:
    (sets, test), given = sets_of(args), reading_of(args)
    formats = args.plot_format or "png,pdf"
    if args.plots:  # a missing extra or a bad folder shows before the work
        from ..reports.plots import checked_formats, draw

        checked_formats(formats)
        os.makedirs(args.plots, exist_ok=True)
    elif args.plot_format:
        refuse_unused("--plot-format needs --plots", args.allow_unused)
    options.refuse_shared_stdin(*sets, *filter(None, [test]), Input(args.baseline or ()))
    tables = {Comparison.as_csv: args.csv, Comparison.as_latex: args.latex}
    groups = (VerdictOptions(), *ReadOptions())
    with ExitStack() as closing, Bar() as bar:
        files = {table: closing.enter_context(replacing(x)) for table, x in tables.items() if x}
        comparison = compare(
            sets,
            test,
            folds=args.cv,
            methods=args.methods,
            ablate=args.ablate,
            stages=args.stage,
            curves=bool(args.plots) and "paper" in NameList().check("methods", args.methods),
            seed=args.seed,
            progress=bar,
            **{name: given[name] for group in groups for name in group.declarations()},
        )
        for table, file in files.items():
            file.write(table(comparison).encode())
    if "-" not in tables.values():
        print_result(json.dumps(comparison.as_dict(), indent=2) if args.json else str(comparison))
    if args.plots:
        draw(comparison, args.plots, formats)
