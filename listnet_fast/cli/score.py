"""Print the sentence-level metric of every hypothesis, in input order, on a scale of 0 to 100.

examples:
  listnet-fast score --nbest dev.nbest.gz --ref dev.ref
  listnet-fast score --nbest dev.nbest --ref ref.0 ref.1 --metric bleu-moses --tokenize none
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .._kernels.numbers import decimal_lines
from ..checks.options import InputOptions
from ..features.models.options import Runtime
from ..formats.streams import replacing
from ..loading.options import MetricOptions
from ..pipelines.score import score
from . import options
from .bar import Bar
from .declared import add_declared


def add_arguments(parser: ArgumentParser) -> None:
    options.add_output(parser)
    options.add_input(parser)
    options.add_metric(parser)
    options.add_checks(parser)
    add_declared(parser, Runtime, ["threads"])


def run(args: Namespace) -> None:
    files = options.input_of(args)
    scoring, checks = MetricOptions.among(vars(args)), InputOptions.among(vars(args))
    with replacing(args.out) as output, Bar() as bar:
        for values in score(files, scoring, checks, args.threads, bar):
            output.write(decimal_lines(values).data)
