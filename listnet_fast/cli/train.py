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

from ..errors import InputError
from ..features import FEATURES
from ..formats.streams import replacing
from ..loading import MetricOptions, load
from ..model import Model
from ..reports.summary import training_summary
from ..tuners.base import refuse_unused, tune
from . import options
from .bar import Bar
from .sets import add_sets, sets_of
from .tuning import add_tuning, names, tuning_of
from .weights import add_weights_out, check_weights_out, write_weights


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, metavar="MODEL.json", help="the model file to write"
    )
    options.add_input(parser)
    options.add_scoring(parser)
    add_features(parser)
    add_weights_out(parser)
    add_tuning(parser)
    parser.add_argument(
        "--backend",
        choices=["compiled", "numpy"],
        default="compiled",
        help="numpy is the slow, readable reference",
    )
    options.add_storage(parser)
    add_sets(parser, "hold out each of K blocks of the tuning lists in turn")


def add_features(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("features").add_argument
    add(
        "--add",
        type=names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help=f"built-in features: {', '.join(FEATURES)}",
    )
    add(
        "--decoder-only",
        action="store_true",
        help="leave out the total and the length, so that a decoder can use the weights",
    )


def run(args: Namespace) -> None:
    (sets, test), scoring, tuning = sets_of(args), options.scoring_of(args), tuning_of(args)
    inputs = options.paths_of(*sets, *filter(None, [test]))
    options.refuse_overwriting(args.out, inputs)
    refuse_unused(tuning)
    check_weights_out(args, inputs)
    own = not (args.decoder_only or args.weights_out or tuning.preset)
    verdicts = []
    with replacing(args.out) as output, Bar() as bar:
        what = sets, scoring, ["length"] * own + args.add, own
        if args.backend == "numpy":
            from ..reference import reading

            if any(options.storage_of(args)):
                raise InputError("--backend numpy takes no --max-memory, --cache or --scheduler")
            if tuning.method not in ("listnet", "xbleu"):
                raise InputError(f"--backend numpy has no --method {tuning.method}")
            lists = reading.load(*what)
        else:
            lists = load(*what, args.threads, bar, options.storage_of(args))
        fit = tune(lists, tuning, bar)
        model = Model.of(lists, fit, tuning)
        if test or args.cv is not None:
            from ..reports import evaluation

            if args.cv is not None:
                verdicts.append(evaluation.cross_validate(lists, tuning, args.cv, bar))
            if test:
                trust = MetricOptions(trust_refs=scoring.trust_refs)
                verdicts.append(evaluation.evaluate(model, test, trust, args.threads, bar))
        output.write(model.to_json().encode())
        if args.weights_out:
            # Moses' rescore.py wants a weight for every label, even if that is 0.
            zeros = {name: 0.0 for name in lists.sparse_names if name not in model.weights}
            complete = {**model.weights, **zeros}
            write_weights(model._replace(weights=complete), args.weights_out, args)
    print(training_summary(lists, fit), *verdicts, sep="\n", file=sys.stderr)
