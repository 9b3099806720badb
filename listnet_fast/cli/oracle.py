"""Write the text of each list that scores best against the reference, as for distillation.

examples:
  listnet-fast oracle --nbest teacher.nbest.gz --ref train.ref --out distilled.txt.gz
  listnet-fast oracle --nbest teacher.nbest --targets teacher.comet > distilled.txt
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..checks.options import InputOptions
from ..features.models.options import Runtime
from ..formats.streams import replacing
from ..loading.options import MetricOptions
from ..pipelines.score import oracle
from . import options
from .bar import Bar
from .declared import add_declared


def add_arguments(parser: ArgumentParser) -> None:
    options.add_output(parser)
    options.add_with_ids(parser)
    options.add_input(parser)
    options.add_metric(parser)
    options.add_checks(parser)
    add_declared(parser, Runtime, ["threads"])


def run(args: Namespace) -> None:
    files = options.input_of(args)
    scoring, checks = MetricOptions.among(vars(args)), InputOptions.among(vars(args))
    with replacing(args.out) as output, Bar() as bar:
        for piece in oracle(files, scoring, checks, args.threads, bar, args.with_ids, args.out):
            output.write(piece.data)
