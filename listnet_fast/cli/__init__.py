"""The command line. Nothing heavy is imported here, because start-up is much of a short run."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from .. import __version__
from ..errors import ListnetError

# Each command is the module of its name, with `add_arguments(parser)` and `run(args)`.
COMMANDS = {
    "train": "learn weights from n-best lists and references",
    "rescore": "choose the best hypothesis of each list with a model",
    "evaluate": "test whether a model gains on held-out lists",
    "compare": "run every tuner, and show their dev and test scores",
    "score": "print the sentence-level metric of every hypothesis",
    "oracle": "choose the hypothesis of each list that is closest to the reference",
    "features": "write n-best lists with built-in features or a model's scores added",
    "weights": "write a model's weights for a decoder",
    "moses-bin": "write stand-ins for Moses' extractor, mert, kbmira and others",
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
    command.add_arguments(parser)
    command.run(parser.parse_args(argv[1:]))


def exit_status(work: Callable[[], None], name: str = "listnet-fast") -> int:
    """Runs `work`. A failure that is not our own fault becomes one message and a status."""
    try:
        work()
        sys.stdout.flush()
        return 0
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except MemoryError:
        cause = "out of memory"
    except OSError as error:
        cause = (
            f"{error.filename}: {error.strerror}"
            if error.filename
            else error.strerror or str(error)
        )
    except ListnetError as error:
        cause = str(error)
    print(f"{name}: error: {cause}", file=sys.stderr)
    return 1


def run(argv: Sequence[str]) -> int:
    """Runs a command in this process and returns its exit status."""
    return exit_status(lambda: _dispatch(argv))


def own_process(work: Callable[[], int]) -> NoReturn:
    """Runs `work` as the whole of this process, with the settings that a library may not make."""
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # starting its threads doubles NumPy's import
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    gc.set_threshold(200_000)
    status = work()
    try:
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(status)  # every file is closed, and tearing down the interpreter takes long


def main(*command: str) -> NoReturn:
    own_process(lambda: run([*command, *sys.argv[1:]]))
