"""The command line. Nothing heavy is imported here, because start-up is much of a short run."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__
from ..errors import FieldsError
from .process import exit_status, own_process

# Each command is the module of its name, with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "train": "learn weights from n-best lists and references",
    "rescore": "choose the best hypothesis of each list with a model",
    "evaluate": "test whether a model gains on held-out lists",
    "compare": "run every tuner, and show their dev and test scores",
    "score": "print the sentence-level metric of every hypothesis",
    "oracle": "choose the hypothesis of each list that is closest to the reference",
    "features": "write n-best lists with built-in features or a model's scores added",
    "train-feature": "learn a feature model, such as NCE or SOUL, from a parallel corpus",
    "weights": "write a model's weights for a decoder",
    "moses-bin": "write stand-ins for Moses' extractor, mert, kbmira and others",
}
# The programs that `moses-bin` writes, each with such a module in listnet_fast.moses.
MOSES_PROGRAMS = {
    "extractor": "extractor",
    "mert": "mert",
    "kbmira": "kbmira",
    "pro": "pro",
    "megam_i686.opt": "megam",
    "evaluator": "evaluator",
    "sentence-bleu": "sentence_bleu",
    "sentence-bleu-nbest": "sentence_bleu",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from .._kernels.block import instruction_set

        print(f"listnet-fast {__version__} ({instruction_set()})")
        parser.exit()


def _parser(name: str, description: str | None) -> argparse.ArgumentParser:
    style = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(name, description=description, formatter_class=style)
    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the version and the instruction set"
    )
    return parser


def _dispatch(argv: Sequence[str]) -> None:
    if not argv or argv[0] not in COMMANDS:
        parser = _parser("listnet-fast", "A fast, accurate trainer for n-best rescoring.")
        commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, purpose in COMMANDS.items():
            commands.add_parser(name, help=purpose)
        parser.epilog = (
            'Each command has its own --help, and also runs as "python -m listnet_fast.COMMAND".'
        )
        parser.parse_args(argv)
    command = import_module(f"{__name__}.{argv[0].replace('-', '_')}")
    parser = _parser(f"listnet-fast {argv[0]}", command.__doc__)
    from .arguments import parse  # it imports NumPy, as every command does

    args = parse(parser, command.add_arguments, argv[1:])
    try:
        command.run(args)
    except FieldsError as error:
        from .sets import with_whole_command

        raise with_whole_command(error, argv, args) from None


def run(argv: Sequence[str]) -> int:
    """Runs a command in this process and returns its exit status."""
    return exit_status(lambda: _dispatch(argv))


def _start_reading(argv: Sequence[str]) -> None:
    """Starts on the n-best files before the slow imports, which the real parser needs first."""
    glance = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    glance.add_argument("--nbest", nargs="+", action="extend")
    glance.add_argument("--encoding", default="utf-8")
    glance.add_argument("--threads", type=int)
    glance.add_argument("--cache")
    glance.add_argument("--max-memory")
    try:
        args, _ = glance.parse_known_args(argv)
    except argparse.ArgumentError:
        return
    # A cache may spare reading them, and a bound may allow fewer threads.
    if args.nbest and not args.cache and not args.max_memory:
        from .._support.parallel import usable_cores
        from ..formats import read_ahead

        read_ahead.start(args.nbest, args.encoding, args.threads or usable_cores())


def main(*command: str) -> NoReturn:
    def work() -> None:
        argv = [*command, *sys.argv[1:]]
        _start_reading(argv)
        _dispatch(argv)

    own_process(lambda: exit_status(work))
