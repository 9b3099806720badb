"""Parses a command's arguments, and applies the checks that need nothing else."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..checks.options import InputOptions
from ..checks.overwriting import check_outputs
from ..checks.unused import refuse_unused
from ..formats.companions import files_behind
from ..lists.preprocessing import FeatureSpec
from .declared import add_declared

_OUTPUTS = ("out", "weights_out", "report", "csv", "latex")  # any other may name an input


class _Once(Action):
    """argparse's plain option, which notes when it is given again with another value."""

    def __call__(self, _: ArgumentParser, args: Namespace, value: Any, flag: Any = None) -> None:
        if args.given.setdefault(self.dest, value) != value:
            args.repeated.append(flag)
        setattr(args, self.dest, value)


def parse(
    parser: ArgumentParser, add_arguments: Callable[[ArgumentParser], None], argv: Sequence[str]
) -> Namespace:
    parser.register("action", None, _Once)
    add_arguments(parser)
    add_declared(parser, InputOptions, ["allow_unused"])
    parser.add_argument("--overwrite", action="store_true", help="allow an output to be an input")
    args = parser.parse_args(argv, Namespace(given={}, repeated=[]))
    for flag in vars(args).pop("repeated"):
        refuse_unused(f"{flag} is given twice, but takes one value", args.allow_unused)
    del args.given
    check_overwriting(args)
    return args


def check_overwriting(args: Namespace, features: Iterable[FeatureSpec] = ()) -> None:
    """A command calls it again once it knows its features, whose models are inputs too."""
    if not args.overwrite:
        given = {"out": "-"} | vars(args)
        outputs = [path for name in _OUTPUTS if (path := given.pop(name, None))]
        inputs = [file for path in _strings(given) for file in files_behind(path)]
        check_outputs(outputs, inputs, "give --overwrite", features)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
