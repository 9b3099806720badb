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
from dataclasses import replace

from ..formats.streams import replacing
from ..pipelines.train import ReadOptions, read_lists, train
from ..reports.summary import training_summary
from . import options
from .bar import Bar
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


def run(args: Namespace) -> None:
    (sets, test), tuner = sets_of(args), tuning_of(args)
    args.decoder_only |= bool(args.weights_out)
    reading = ReadOptions.among(reading_of(args)).for_tuner(tuner)
    check_weights_out(args, tuner.linear and not reading.features.add and not args.feature)
    verdicts = []
    with replacing(args.out) as output, Bar() as bar:
        lists = read_lists(sets, reading, bar)
        model, fit = train(lists, tuner, bar)
        if test or args.cv is not None:
            from ..pipelines.prepared import PreparedModel
            from ..reports import evaluation

            if args.cv is not None:
                verdicts.append(
                    evaluation.cross_validate(lists, tuner, args.cv, args.allow_overlap, bar)
                )
            if test:
                prepared = PreparedModel(model, reading.runtime, reading.input)
                verdicts.append(evaluation.evaluate(prepared, test, progress=bar))
        output.write(model.to_json(args.out).encode())
        if args.weights_out:
            # Moses' rescore.py wants a weight for every label, even if that is 0.
            zeros = {name: 0.0 for name in lists.sparse_names if name not in model.weights}
            write_weights(
                replace(model, weights={**model.weights, **zeros}), args.weights_out, args
            )
    print(training_summary(lists, fit), *verdicts, sep="\n", file=sys.stderr)
