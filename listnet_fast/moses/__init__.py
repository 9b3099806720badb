"""Moses' tuning programs, as adapters over our reader and tuners; docs/moses.md has the flags."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..cli import MOSES_PROGRAMS
from ..cli.process import exit_status, own_process
from ..errors import InputError


def run(program: str, argv: Sequence[str], method: str | None = None) -> int:
    """Runs a program in this process. `method` names a tuner to run in the place of its own."""

    def work() -> None:
        module = import_module(f"{__name__}.{MOSES_PROGRAMS[program]}")
        parser = ArgumentParser(program, description=module.__doc__)
        module.add_arguments(parser)
        args, unknown = parser.parse_known_args(argv, Namespace(program=program, method=method))
        if unknown:
            flags = [word for word in unknown if word.startswith("-")] or unknown
            raise InputError(f"listnet-fast does not support {', '.join(flags)}")
        module.run(args)

    return exit_status(work, program)


def main(program: str, method: str | None) -> NoReturn:
    own_process(lambda: run(program, sys.argv[1:], method))
