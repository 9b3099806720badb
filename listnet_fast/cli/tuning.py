"""The options that choose and steer a tuner."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..model.decoder import read_weights
from ..tuners import METHODS
from ..tuners.base import Tuning


def names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name]


def add_tuning(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--method", choices=METHODS, default="listnet", help="default: listnet")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--l2", type=float, metavar="X", help="the strength of regularisation")
    add(
        "--init",
        dest="init_file",
        metavar="FILE",
        help="starting weights: a model, a moses.ini or another weights file",
    )
    add(
        "--freeze",
        type=names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="features that keep their starting weights",
    )

    add = parser.add_argument_group("pure ListNet (each option implies --pure)").add_argument
    add("--pure", action="store_true", help="the ListNet loss alone, with no calibration")
    add("--preset", choices=["paper"], help="the published method: SGD on normalised features")
    add("--solver", choices=["exact", "sgd"], help="default: exact")
    add(
        "--temperature",
        type=float,
        metavar="T",
        help="the target is softmax(metric / T) (default: 1)",
    )
    add(
        "--normalize",
        choices=["spread", "features", "scores"],
        help="default: spread, which is within lists",
    )
    add(
        "--range",
        type=float,
        metavar="R",
        help="features or scores are mapped to [-R, R] (default: 1)",
    )
    add("--batches", type=int, metavar="N", help="of SGD (default: 100000)")
    add("--batch-size", type=int, metavar="N", help="in lists (default: 10)")
    add("--rate", type=float, metavar="X", help="SGD's first step size (default: from the data)")

    add = parser.add_argument_group("other methods").add_argument
    add("--restarts", type=int, metavar="N", help="mert: random starting points (default: 20)")
    add("--directions", type=int, metavar="N", help="mert: random ones per round (default: 0)")
    add("--epochs", type=int, metavar="N", help="kbmira (default: 300)")
    add("--max-step", type=float, metavar="C", help="kbmira: the largest step (default: 0.01)")
    add("--hidden", type=int, metavar="N", help="mlp: hidden units (default: 8)")


def tuning_of(args: Namespace) -> Tuning:
    given = {name: value for name, value in vars(args).items() if name in Tuning._fields}
    if args.init_file is not None:
        given["init"] = read_weights(args.init_file)
    return Tuning(**given)
