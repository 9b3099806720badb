"""Write n-best lists with further features on every line, in input order.

examples:
  listnet-fast features --nbest dev.nbest --add length,pairwise-chrf --out more.nbest.gz
  listnet-fast features --nbest dev.nbest --neural openai-community/gpt2 --name GPT2
  listnet-fast features --nbest dev.nbest --src dev.src --neural google-t5/t5-small \\
      --prompt 'translate English to German: {}'
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from ..features import FEATURES, LEARNT
from ..features.extend import SUITABLE
from ..features.model_score import ModelScore
from ..formats.streams import replacing
from ..lists.container import Preprocessing
from ..loading.references import SUBWORD_MARKERS
from ..pipelines.annotate import annotate
from . import options
from .bar import Bar
from .tuning import names


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
    options.add_input(parser, references=False)
    add = parser.add_argument_group("built-in features").add_argument
    add(
        "--add",
        type=names,
        action="extend",
        metavar="NAME,...",
        help=", ".join(name for name in FEATURES if name not in LEARNT),
    )
    add("--tokenize", metavar="NAME", help="default: 13a, or what suits an unspaced script")
    add("--lowercase", action="store_true", help="ignore case")
    add(
        "--subwords",
        choices=["keep", "undo"],
        help="markers @@ and U+2581, for the model too (default: keep)",
    )
    add = parser.add_argument_group("a model's log-probability (the neural extra)").add_argument
    add("--neural", metavar="MODEL", help="a causal or sequence-to-sequence Hugging Face model")
    add("--backward", action="store_true", help="score the source given the hypothesis")
    add("--prompt", metavar="TEXT", help="what the model is given, with {} for the given text")
    add("--name", metavar="LABEL", help="default: forward or backward")
    add("--languages", nargs=2, metavar=("SRC", "TGT"), help="a multilingual tokeniser's codes")
    add("--device", metavar="NAME", help="default: cuda if there is one, else cpu")
    add(
        "--batch-tokens",
        type=int,
        default=ModelScore.batch_tokens,
        metavar="N",
        help="default: %(default)s",
    )


def _model_of(args: Namespace) -> ModelScore | None:
    if args.neural is None:
        for option in ("backward", "prompt", "name", "languages", "device"):
            if getattr(args, option):
                raise InputError(f"--{option} needs --neural")
        return None
    name = args.name or ("backward" if args.backward else "forward")
    settings = (tuple(args.languages or ()), args.device, args.batch_tokens, args.threads)
    return ModelScore(args.neural, name, args.backward, args.prompt, *settings)


def run(args: Namespace) -> None:
    files, model = options.input_of(args), _model_of(args)
    options.refuse_overwriting(args.out, options.paths_of(files))
    if not (args.add or args.feature or model):
        raise InputError("there is nothing to add: give --add, --neural or --feature")
    if learnt := LEARNT.keys() & set(args.add or ()):
        raise InputError(f"--add {min(learnt)} is learnt from a tuning set: give it to train")
    reading = Preprocessing(
        tokenize=args.tokenize or SUITABLE,
        lowercase=args.lowercase,
        subwords=tuple(SUBWORD_MARKERS) if args.subwords == "undo" else (),
        features=tuple(dict.fromkeys(args.add or ())),
        tokenize_source=SUITABLE,
    )
    with replacing(args.out) as output, Bar() as bar:
        for piece in annotate(files, reading, model, args.threads, bar):
            output.write(piece.data)
