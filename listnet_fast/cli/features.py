"""Write n-best lists with further features on every line, in input order.

examples:
  listnet-fast features --nbest dev.nbest --add length,pairwise-chrf --out more.nbest.gz
  listnet-fast features --nbest dev.nbest --neural openai-community/gpt2 --name GPT2
  listnet-fast features --nbest dev.nbest --src dev.src --neural google-t5/t5-small \\
      --prompt 'translate English to German: {}'
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..checks.options import InputOptions
from ..features.models.options import Runtime
from ..features.options import FeatureOptions
from ..formats.streams import replacing
from ..lists.preprocessing import SUITABLE, Preprocessing
from ..loading.options import MetricOptions
from ..pipelines.annotate import annotate
from . import options
from .bar import Bar
from .declared import add_declared
from .models import add_models, add_runtime, models_of


def add_arguments(parser: ArgumentParser) -> None:
    options.add_output(parser)
    options.add_input(parser, references=False)
    group = parser.add_argument_group("built-in features")
    add_declared(group, FeatureOptions, ["add"])
    add_declared(group, InputOptions, ["answer"])
    add_declared(group, MetricOptions, ["tokenize", "lowercase", "text_norm"])
    add_models(parser)
    options.add_checks(parser)
    add_runtime(parser)


def run(args: Namespace) -> None:
    files, text = options.input_of(args), MetricOptions.among(vars(args))
    checks, runtime = InputOptions.among(vars(args)), Runtime.among(vars(args))
    built_in = {spec.kind: spec for spec in FeatureOptions.among(vars(args)).add}
    preprocessing = Preprocessing(
        tokenize=text.tokenize or SUITABLE,
        lowercase=text.lowercase,
        text_norm=text.text_norm,
        features=(*built_in.values(), *models_of(args)),
        tokenize_source=SUITABLE,
    )
    with replacing(args.out) as output, Bar() as bar:
        for piece in annotate(files, preprocessing, checks, runtime, bar, args.out):
            output.write(piece.data)
