"""Write the text of each list that scores best against the reference, as for distillation.

examples:
  listnet-fast oracle --nbest teacher.nbest.gz --ref train.ref --out distilled.txt.gz
  listnet-fast oracle --nbest teacher.nbest --targets teacher.comet > distilled.txt
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..formats.streams import replacing
from ..pipelines.oracle import oracle
from . import options
from .bar import Bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
    options.add_input(parser)
    options.add_scoring(parser)


def run(args: Namespace) -> None:
    files = options.input_of(args)
    options.refuse_overwriting(args.out, options.paths_of(files))
    with replacing(args.out) as output, Bar() as bar:
        for piece in oracle(files, options.scoring_of(args), args.threads, bar):
            output.write(piece.data)
