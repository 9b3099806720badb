"""Write the best text of each list, one line each, in the order of the ids.

examples:
  listnet-fast rescore --model model.json --nbest test.nbest.gz > test.out
  listnet-fast rescore --model model.json --nbest test.nbest --reorder --out rescored.nbest.gz
  listnet-fast rescore --select pairwise-chrf --nbest test.nbest > test.out
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..features import SELECTORS
from ..formats.streams import replacing
from ..model import Model
from ..pipelines.rescore import consensus_model, rescore
from . import options
from .bar import Bar


def add_model(parser: ArgumentParser) -> None:
    by = parser.add_mutually_exclusive_group(required=True).add_argument
    by("--model", metavar="MODEL.json", help="from train")
    by("--select", choices=SELECTORS, help="choose by consensus alone, with no model")


def model_of(args: Namespace) -> Model:
    return consensus_model(args.select) if args.select else Model.load(args.model)


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--reorder", action="store_true", help="write the whole lists, best first, with new totals"
    )
    options.add_input(parser, references=False)


def run(args: Namespace) -> None:
    files = options.input_of(args)
    options.refuse_overwriting(args.out, filter(None, [args.model, *options.paths_of(files)]))
    model = model_of(args)
    with replacing(args.out) as output, Bar() as bar:
        for piece in rescore(model, files, args.reorder, args.threads, bar):
            output.write(piece.data)
