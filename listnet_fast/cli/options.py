"""The options that several commands share."""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..errors import InputError
from ..formats.streams import Path
from ..formats.text.nbest import Input
from ..formats.text.nbest import paths_of as paths_of
from ..loading import MetricOptions, Storage
from ..metrics import METRICS


def named_file(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not path or name.split() != [name]:
        raise ArgumentTypeError(f'expected NAME=FILE with no space in the name, found "{text}"')
    return name, path


class _Pooled(Action):
    """Like "extend", and notes in which order such options come."""

    def __call__(self, _: ArgumentParser, args: Namespace, paths: Any, __: Any = None) -> None:
        setattr(args, self.dest, [*(getattr(args, self.dest) or ()), *paths])
        args.order = [*getattr(args, "order", ()), self.dest]
        if len(list(groupby(args.order))) > 3:
            raise InputError(
                "--nbest and --ref alternate. For a tuning set with its own sentences, give "
                "--extra-nbest and --extra-ref; to pool files by id, put them after one --nbest"
            )


def add_input(parser: ArgumentParser, references: bool = True) -> None:
    add = parser.add_argument_group("input (plain or compressed; - is standard input)").add_argument
    add(
        "--nbest",
        nargs="+",
        action=_Pooled,
        required=True,
        metavar="FILE",
        help="n-best lists; several files are pooled by id",
    )
    if references:
        add(
            "--ref",
            nargs="+",
            action=_Pooled,
            default=[],
            metavar="FILE",
            help="references, one line per sentence in each file",
        )
        add("--targets", metavar="FILE", help="one number per hypothesis, in place of references")
    else:
        parser.set_defaults(ref=[], targets=None)
    add("--src", metavar="FILE", help="source sentences, for the features that use them")
    add(
        "--feature",
        type=named_file,
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="add a column of scores, one per hypothesis",
    )
    add("--per-source", type=int, metavar="N", help="for files with N lines per source and no ids")
    add("--encoding", default="utf-8", metavar="NAME", help="of all input files (default: utf-8)")
    add(
        "--first-id",
        type=int,
        metavar="N",
        help="the id of the first sentence, where that is unclear",
    )
    parser.add_argument(
        "--threads", type=int, metavar="N", help="default: all cores; results do not depend on it"
    )


def input_of(args: Namespace) -> Input:
    if len(dict(args.feature)) < len(args.feature):
        raise InputError("two --feature options have the same name")
    files = Input(
        args.nbest,
        args.ref,
        args.src,
        args.targets,
        dict(args.feature),
        args.encoding,
        args.first_id,
        args.per_source,
    )
    refuse_shared_stdin(files)
    return files


def refuse_shared_stdin(*sets: Input) -> None:
    if paths_of(*sets).count("-") > 1:
        raise InputError("only one file can come from standard input")


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs if output != "-" and os.path.isfile(output) else ():
        if os.path.exists(path) and os.path.samefile(path, output):
            raise InputError(f"{output} is also an input; write to another file")


def add_scoring(parser: ArgumentParser, from_model: bool = False) -> None:
    add = parser.add_argument_group("metric").add_argument
    add(
        "--metric",
        choices=METRICS,
        help="default: the model's"
        if from_model
        else "default: bleu; --targets are a gain unless this says cost",
    )
    add(
        "--tokenize",
        metavar="NAME",
        help="none, 13a, zh, char or another of sacreBLEU's "
        "(default for BLEU: 13a, or what suits an unspaced script)",
    )
    add("--lowercase", action="store_true", help="ignore case")
    parser.set_defaults(subwords="auto")
    if not from_model:
        add(
            "--subwords",
            choices=["auto", "keep", "undo"],
            help="markers @@ and U+2581 (default: undo those that the references lack)",
        )
    add(
        "--trust-refs",
        action="store_true",
        help="accept references that seem shifted by a line or two",
    )


def scoring_of(args: Namespace) -> MetricOptions:
    return MetricOptions(*(getattr(args, name) for name in MetricOptions._fields))


def add_storage(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("large lists (results do not depend on these)").add_argument
    add(
        "--max-memory",
        metavar="SIZE",
        help="such as 300M or 8G; past it the lists stream from disk "
        "(default: half of what the machine or container allows)",
    )
    add("--cache", metavar="DIR", help="keep the parsed and scored lists there for later runs")
    add("--scheduler", metavar="ADDRESS", help="read and train on the workers of a Dask cluster")


def storage_of(args: Namespace) -> Storage:
    return Storage(*(getattr(args, name) for name in Storage._fields))
