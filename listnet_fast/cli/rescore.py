"""Write the best text of each list, one line each, in the order of the ids.

examples:
  listnet-fast rescore --model model.json --nbest test.nbest.gz > test.out
  listnet-fast rescore --model model.json --nbest test.nbest --reorder --out rescored.nbest.gz
  listnet-fast rescore --select pairwise-chrf --nbest test.nbest > test.out
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..checks.options import InputOptions
from ..features import SELECTORS
from ..features.models.options import Runtime
from ..formats.streams import replacing
from ..model.model import Model
from ..pipelines.prepared import PreparedModel, as_model
from ..pipelines.rescore import rescore
from . import options
from .arguments import check_overwriting
from .bar import Bar
from .declared import add_declared
from .models import add_runtime


def add_model(parser: ArgumentParser) -> None:
    by = parser.add_mutually_exclusive_group(required=True).add_argument
    by("--model", metavar="MODEL.json", help="from train")
    by("--select", choices=SELECTORS, help="choose by consensus or votes alone, with no model")
    add_declared(parser, InputOptions, ["answer"])


def model_of(args: Namespace) -> PreparedModel:
    model = as_model(args.select) if args.select else Model.load(args.model)
    check_overwriting(args, model.preprocessing.features)
    return PreparedModel(model, Runtime.among(vars(args)), InputOptions.among(vars(args)))


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    options.add_output(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--reorder", action="store_true", help="write the whole lists, best first, with new totals"
    )
    options.add_with_ids(form)
    options.add_input(parser, references=False)
    options.add_checks(parser, "trust_model")
    add_runtime(parser)


def run(args: Namespace) -> None:
    files = options.input_of(args)
    model = model_of(args)
    with replacing(args.out) as output, Bar() as bar:
        for piece in rescore(model, files, args.reorder, bar, args.with_ids, args.out):
            output.write(piece.data)
