"""Print the weights that our pro has already fitted, where mert-moses.pl expects megam's."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..errors import InputError

MARKER = b"# weights from listnet-fast pro\n"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-fvals", action="store_true", required=True)
    parser.add_argument("-nobias", action="store_true", required=True)
    parser.add_argument("-maxi", type=int, help="pro runs until it converges")
    parser.add_argument("model", choices=["binary"])
    parser.add_argument("data", help="the output of pro")


def run(args: Namespace) -> None:
    with open(args.data, "rb") as file:
        if file.read(len(MARKER)) != MARKER:
            raise InputError(f"{args.data} is not from listnet-fast's pro; this is no real megam")
        sys.stdout.buffer.write(file.read())
