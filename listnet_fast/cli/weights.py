"""Write a model's weights for a decoder. The model must have been trained with --decoder-only.

examples:
  listnet-fast weights --model model.json --moses-ini moses.ini --out tuned.ini
  listnet-fast weights --model model.json --weights-format pairs
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from ..errors import InputError
from ..formats.streams import Path, replacing
from ..model.decoder import FORMATS, decoder_weights, is_moses_ini
from ..model.model import Model
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="MODEL.json", help="from train")
    options.add_output(parser)
    _add_form(parser.add_argument)


def run(args: Namespace) -> None:
    write_weights(Model.load(args.model), args.out, args)


def add_weights_out(parser: ArgumentParser) -> None:
    """The same for `train`."""
    group = parser.add_argument_group("weights for a decoder")
    group.add_argument("--weights-out", metavar="FILE", help="write them; implies --decoder-only")
    _add_form(group.add_argument)


def _add_form(add: Callable[..., object]) -> None:
    add(
        "--weights-format",
        choices=FORMATS,
        help="a [weight] section (the default), Moses' files of dense or of sparse weights, "
        'lines "name=value", or lines "name value"',
    )
    add("--moses-ini", metavar="FILE", help="write a copy of this file with the new weights")


def check_weights_out(args: Namespace, suits_decoder: bool) -> None:
    """Says before training what would keep `train` from writing the weights."""
    if not args.weights_out:
        if args.weights_format or args.moses_ini:
            raise InputError("--weights-format and --moses-ini need --weights-out")
        return
    if not suits_decoder:
        raise InputError(
            "a decoder weighs only its own features, linearly: "
            "--weights-out does not go with --add, --feature or --method mlp"
        )
    if os.path.realpath(args.weights_out) == os.path.realpath(args.out):
        raise InputError("--weights-out and --out name the same file")
    if args.moses_ini:
        os.stat(args.moses_ini)


def write_weights(model: Model, path: Path, args: Namespace) -> None:
    form, original = args.weights_format or "ini", args.moses_ini
    if form == "ini" and original is None and is_moses_ini(path):
        original = path  # all but its weights stay
    text = decoder_weights(model, form, original)
    with replacing(path) as output:
        output.write(text.encode())
