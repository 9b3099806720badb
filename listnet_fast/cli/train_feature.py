"""Learn a feature model from a parallel corpus, for the option --feature-model.

kinds:
  ibm    IBM models 1 and 2, in both directions
  dwl    a discriminative word lexicon: which target words suit the source
  sdwl   a source discriminative word lexicon: each source word's translation, in its context
  nce    feed-forward networks, trained by noise-contrastive estimation (needs PyTorch)
  soul   feed-forward networks with a structured output layer (needs PyTorch)
  rbm    a restricted Boltzmann machine over n-grams of linked words (needs PyTorch)

examples:
  listnet-fast train-feature --kind soul --src corpus.de --tgt corpus.en --out soul.model
  listnet-fast train-feature --kind ibm --src de.gz --tgt en.gz --lowercase --out ibm.model
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..features.corpus.options import TrainingOptions
from ..pipelines.train_feature import train_and_write
from .bar import Bar
from .declared import add_declared, add_flag


def add_arguments(parser: ArgumentParser) -> None:
    others = TrainingOptions.declarations()
    kind = others.pop("kind")
    add_flag(parser, "kind", kind._replace(default=None), required=True)
    add = parser.add_argument_group("files (plain or compressed; - is standard input)").add_argument
    add("--src", required=True, metavar="CORPUS", help="source sentences, one on each line")
    add("--tgt", required=True, metavar="CORPUS", help="their translations, line by line")
    parser.add_argument("--out", required=True, metavar="FILE", help="the file to write")
    add_declared(parser, TrainingOptions, others)


def run(args: Namespace) -> None:
    options = TrainingOptions.among(vars(args))
    with Bar() as bar:
        report = train_and_write(args.src, args.tgt, args.out, options, args.allow_unused, bar)
    print(report, file=sys.stderr)
