"""Write the best text of each list, one line each, in the order of the ids.

examples:
  listnet-fast rescore --model model.json --nbest test.nbest.gz > test.out
  listnet-fast rescore --model model.json --nbest test.nbest --reorder --out rescored.nbest.gz
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..formats.streams import replacing
from ..model import Model
from ..rescoring import rescore
from . import options
from .bar import Bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="MODEL.json", help="from train")
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--reorder", action="store_true", help="write the whole lists, best first, with new totals"
    )
    options.add_input(parser, references=False)


def run(args: Namespace) -> None:
    files = options.input_of(args)
    options.refuse_overwriting(args.out, [args.model, *options.paths_of(files)])
    model = Model.load(args.model)
    with replacing(args.out) as output, Bar() as bar:
        for piece in rescore(model, files, args.reorder, args.threads, bar):
            output.write(piece.data)
