"""Write programs that take the place of Moses' tuning programs into a folder.

examples:
  listnet-fast moses-bin fast-bin && mert-moses.pl --mertdir $PWD/fast-bin ...
  listnet-fast moses-bin fast-bin --method listnet && nbest-rescore/train.py --bin-dir fast-bin ...
"""

from __future__ import annotations

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..formats.streams import replacing
from ..tuners.options import METHODS
from . import MOSES_PROGRAMS

_HEAD = b"#!/bin/sh\n# Written by listnet-fast moses-bin.\n"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="it is made if need be")
    parser.add_argument(
        "--method",
        choices=[name for name, options in METHODS.items() if options.linear],
        help="run this tuner in the place of mert, kbmira and pro",
    )


def _is_foreign(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEAD)) != _HEAD


def run(args: Namespace) -> None:
    for name in MOSES_PROGRAMS:
        if _is_foreign(args.folder / name):
            raise InputError(f"{args.folder / name} is another program; name a new folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    # This package takes the place of the working directory on Python's path.
    start = f"import sys; sys.path[0] = {str(Path(__file__).resolve().parents[2])!r}"
    for name in MOSES_PROGRAMS:
        code = f"{start}; from listnet_fast.moses import main; main({name!r}, {args.method!r})"
        line = f'exec {shlex.join([sys.executable, "-c", code])} "$@"\n'
        with replacing(args.folder / name) as script:
            script.write(_HEAD + line.encode(errors="surrogateescape"))
        mode = (args.folder / name).stat().st_mode
        (args.folder / name).chmod(mode | (mode & 0o444) >> 2)
    print(f"wrote {', '.join(MOSES_PROGRAMS)} into {args.folder}", file=sys.stderr)
