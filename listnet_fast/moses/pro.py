"""Tune by pairwise ranking. The output holds weights, which the megam stand-in passes on."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from .._support.parallel import thread_count
from ..checks.overwriting import check_outputs
from ..errors import InputError
from ..formats.streams import replacing
from ..tuners.options import METHODS
from .megam import MARKER
from .tuning import add_data, by_name, table_of, tuned, weights_text


def add_arguments(parser: ArgumentParser) -> None:
    add_data(parser, "--random-seed")
    parser.add_argument("--output-file", "-o", default="-")
    parser.add_argument("--smooth-brevity-penalty", "-b", action="store_true")


def _remove_old_weights(path: str) -> None:
    """mert-moses.pl runs megam even if pro fails, and would then go on with an earlier run's."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(MARKER)) == MARKER:
                os.unlink(path)


def run(args: Namespace) -> None:
    check_outputs([args.output_file], [*(args.ffile or ()), *(args.scfile or ())], "move it away")
    _remove_old_weights(args.output_file)
    table = table_of(args)
    if args.smooth_brevity_penalty:
        if table.kind != "BLEU":
            raise InputError(f"--smooth-brevity-penalty needs BLEU, not {table.kind}")
        table = replace(table, stats=table.stats.copy())
        table.stats[:, 1] += 1  # the reference length
    options = METHODS[args.method or "pro"](seed=args.seed)
    if options.method != "pro":
        table = table.distinct_in_features()
    lists = table.lists(thread_count(None))
    weights = by_name(lists, tuned(lists, options))
    with replacing(args.output_file) as output:
        output.write(MARKER + weights_text(weights, [f"@{k}" for k in range(len(table.columns))]))
