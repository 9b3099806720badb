"""Tell whether a model beats the strongest simple rule on lists that it was not trained on.

Prints the first-best, baseline, rescored and oracle scores, with a paired-bootstrap test.
Without --metric, the metric, tokeniser and case are those that the model was trained with.

examples:
  listnet-fast evaluate --model model.json --nbest test.nbest.gz --ref test.ref --report page.html
  listnet-fast evaluate --model model.json --nbest test.nbest --ref test.ref --metric bleu,chrf,ter
  listnet-fast evaluate --model new.json --baseline old.json --nbest test.nbest --ref test.ref
"""

from __future__ import annotations

import json
import os
from argparse import ArgumentParser, Namespace

from ..formats.input import Input
from ..formats.streams import print_result
from ..reports.evaluation import evaluate_and_report
from ..reports.options import VerdictOptions, with_metrics
from . import options
from .bar import Bar
from .declared import add_declared
from .models import add_runtime
from .rescore import add_model, model_of


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    group = parser.add_argument_group("verdict")
    add_declared(group, VerdictOptions)
    group.add_argument(
        "--report",
        metavar="PAGE.html",
        help="write a page that shows why; a name that ends in .json gets its figures",
    )
    options.add_input(parser)
    options.add_metric(parser)
    options.add_checks(parser, "trust_model", "allow_overlap")
    add_runtime(parser)


def run(args: Namespace) -> None:
    scoring, asked = with_metrics(vars(args))
    if asked.answer:
        args.answer = None
    files, model = options.input_of(args), model_of(args)
    options.refuse_shared_stdin(files, Input(args.baseline or ()))
    with Bar() as bar:
        name = args.select or os.path.basename(args.model)
        verdict = evaluate_and_report(model, files, scoring, asked, args.report, name, bar)
    if args.report != "-":
        print_result(json.dumps(verdict.as_dict(), indent=2) if args.json else str(verdict))
