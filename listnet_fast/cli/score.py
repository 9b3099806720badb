"""Print the sentence-level metric of every hypothesis, in input order, on a scale of 0 to 100.

examples:
  listnet-fast score --nbest dev.nbest.gz --ref dev.ref
  listnet-fast score --nbest dev.nbest --ref ref.0 ref.1 --metric bleu-moses --tokenize none
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .._kernels.numbers import decimal_lines
from ..errors import InputError
from ..formats.streams import replacing
from ..pipelines.score import score
from . import options
from .bar import Bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
    options.add_input(parser)
    options.add_scoring(parser)


def run(args: Namespace) -> None:
    files, scoring = options.input_of(args), options.scoring_of(args)
    options.refuse_overwriting(args.out, options.paths_of(files))
    if files.targets is not None or scoring.metric in ("gain", "cost"):
        raise InputError("score computes a metric from references, so it takes no targets")
    with replacing(args.out) as output, Bar() as bar:
        for values in score(
            files, scoring._replace(metric=scoring.metric or "bleu"), args.threads, bar
        ):
            output.write(decimal_lines(values).data)
