"""The options that several commands share."""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ..checks.options import InputOptions
from ..errors import InputError
from ..formats import FORMATS
from ..formats.input import ROLES, Input, paths_of
from ..formats.speech.output import ID_STYLES
from ..loading.options import MetricOptions
from .declared import add_declared


def named_file(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not path or not name:
        raise ArgumentTypeError(f'expected NAME=FILE, found "{text}"')
    return name, path


def field(text: str) -> tuple[str, str]:
    role, _, column = text.partition("=")
    if role not in ROLES or not column:
        roles = ", ".join(ROLES)
        raise ArgumentTypeError(f'expected ROLE=COLUMN with one of {roles}; found "{text}"')
    return role, column


def system(text: str) -> tuple[str | None, str]:
    """Its name, if one is given, and its file."""
    is_named = "=" in text.partition("/")[0] and not os.path.exists(text)
    return named_file(text) if is_named else (None, text)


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
    group = parser.add_argument_group("input (plain or compressed; - is standard input)")
    add, add_lists = group.add_argument, group.add_mutually_exclusive_group(required=True)
    add_lists.add_argument(
        "--nbest",
        nargs="+",
        action=_Pooled,
        metavar="FILE",
        help="n-best lists or a table; several files are pooled by id",
    )
    add_lists.add_argument(
        "--systems",
        nargs="+",
        action="extend",
        type=system,
        metavar="[NAME=]FILE",
        help="one file of output per system, whose lines are the candidates",
    )
    add(
        "--field",
        type=field,
        action="append",
        default=[],
        metavar="ROLE=COLUMN",
        help=f"a column of a table or of JSON records; ROLE is one of {', '.join(ROLES)}",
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
    add("--per-source", metavar="N", help="for files with N lines per source and no ids")
    add("--format", metavar="NAME", help=f"instead of recognising it: {', '.join(FORMATS)}")
    add("--encoding", default="utf-8", metavar="NAME", help="of all input files (default: utf-8)")
    add(
        "--first-id",
        metavar="N",
        help="the id of the first sentence, where that is unclear",
    )


def input_of(args: Namespace) -> Input:
    if len(dict(args.feature)) < len(args.feature):
        raise InputError("two --feature options have the same name")
    fields: dict[str, list[str]] = {}
    for role, column in args.field:
        fields.setdefault(role, []).append(column)
    files = Input(
        args.nbest or (),
        args.ref,
        args.src,
        args.targets,
        dict(args.feature),
        args.encoding,
        args.first_id,
        args.per_source,
        args.format,
        fields,
        _systems(args.systems or ()),
    )
    refuse_shared_stdin(files)
    return files


def _systems(given: Sequence[tuple[str | None, str]]) -> Sequence[str] | dict[str, str]:
    paths = tuple(path for _, path in given)
    if not any(name for name, _ in given):
        return paths
    named = {name: path for name, path in given if name}
    if len(named) < len(given):
        raise InputError("give every file of --systems a name of its own, as NAME=FILE, or none")
    return named


def refuse_shared_stdin(*sets: Input) -> None:
    if paths_of(*sets).count("-") > 1:
        raise InputError("only one file can come from standard input")


def add_metric(parser: ArgumentParser) -> None:
    add_declared(parser.add_argument_group("metric"), MetricOptions)


def add_checks(parser: ArgumentParser, *names: str) -> None:
    """The overrides that every command with lists has, and those named."""
    group = parser.add_argument_group("checks (see docs/input.md)")
    add_declared(group, InputOptions, ["subwords", "trust_refs", "trust_texts", *names])


def add_with_ids(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--with-ids",
        nargs="?",
        const="kaldi",
        choices=ID_STYLES,
        help='write "id text" as Kaldi does, or with trn "text (id)" for sclite',
    )


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument("--out", default="-", metavar="FILE", help="default: standard output")
