"""Learn the weights that pick the best hypothesis of each list.

examples:
  listnet-fast train --nbest dev.nbest.gz --ref dev.ref --out model.json
  listnet-fast train --nbest run*.nbest --ref ref.0 ref.1 --tokenize none --out model.json
  listnet-fast train --nbest dev.nbest --ref dev.ref --preset paper --out model.json
  listnet-fast train --nbest dev.nbest --ref dev.ref --cv 4 --out model.json
  listnet-fast train --nbest dev.nbest --ref dev.ref --extra-nbest ted.nbest --extra-ref ted.ref \\
      --test-nbest test.nbest --test-ref test.ref --out model.json
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import replace

from .._support.options import flag_of
from ..checks.unused import refuse_unused
from ..formats.input import Input
from ..formats.streams import replacing
from ..pipelines.train import ReadOptions, read_lists, train
from ..reports.options import VerdictOptions
from ..reports.summary import training_summary
from . import options
from .bar import Bar
from .declared import add_declared
from .sets import add_sets, sets_of
from .tuning import add_reading, add_tuning, reading_of, tuning_of
from .weights import add_weights_out, check_weights_out, write_weights


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, metavar="MODEL.json", help="the model file to write"
    )
    options.add_input(parser)
    options.add_metric(parser)
    add_reading(parser)
    add_tuning(parser)
    add_weights_out(parser)
    add_sets(parser, "hold out each of K blocks of the tuning lists in turn")
    add_declared(parser.add_argument_group("the verdict of --cv or --test-nbest"), VerdictOptions)


def run(args: Namespace) -> None:
    (sets, test), tuner = sets_of(args), tuning_of(args)
    args.decoder_only |= bool(args.weights_out)
    reading = ReadOptions.among(reading_of(args)).for_tuner(tuner)
    check_weights_out(args, tuner.linear and not reading.features.add and not args.feature)
    asked, is_tested = VerdictOptions.among(vars(args)), test or args.cv is not None
    for name in ("baseline", "also_metric"):
        if getattr(args, name) and not is_tested:
            refuse_unused(f"{flag_of(name)} needs --cv or --test-nbest", args.allow_unused)
    options.refuse_shared_stdin(*sets, *filter(None, [test]), Input(args.baseline or ()))
    verdicts = []
    with ExitStack() as closing, replacing(args.out) as output, Bar() as bar:
        if args.cv and (asked.has_rival or asked.also_metric or reading.features.decoder_only):
            from ..reports.rereading import rereadable

            sets = [rereadable(files, closing) for files in sets]
            reading.runtime.run.rereads = True
        lists = read_lists(sets, reading, bar)
        model, fit = train(lists, tuner, bar)
        if is_tested:
            from ..reports.training import held_out_verdicts

            verdicts = held_out_verdicts(lists, reading, tuner, model, args.cv, test, asked, bar)
        output.write(model.to_json(args.out).encode())
        if args.weights_out:
            # Moses' rescore.py wants a weight for every label, even if that is 0.
            zeros = {name: 0.0 for name in lists.sparse_names if name not in model.weights}
            write_weights(
                replace(model, weights={**model.weights, **zeros}), args.weights_out, args
            )
    print(training_summary(lists, fit), *verdicts, sep="\n", file=sys.stderr)
