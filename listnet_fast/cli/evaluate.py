"""Tell whether a model improves on the first hypotheses of lists that it was not trained on.

Prints the first-best, rescored and oracle scores, and a paired-bootstrap test of the gain.
Without --metric, the metric, tokeniser and case are those that the model was trained with.

examples:
  listnet-fast evaluate --model model.json --nbest test.nbest.gz --ref test.ref
  listnet-fast evaluate --model model.json --nbest test.nbest --ref test.ref --metric chrf --json
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace

from ..formats.streams import print_result
from ..loading.options import MetricOptions
from ..reports.evaluation import evaluate
from . import options
from .bar import Bar
from .models import add_runtime
from .rescore import add_model, model_of


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    options.add_input(parser)
    options.add_metric(parser)
    options.add_checks(parser, "trust_model", "allow_overlap")
    add_runtime(parser)


def run(args: Namespace) -> None:
    files, model = options.input_of(args), model_of(args)
    with Bar() as bar:
        verdict = evaluate(model, files, MetricOptions.among(vars(args)), bar)
    print_result(json.dumps(verdict.as_dict(), indent=2) if args.json else str(verdict))
