"""Flags for the options of an `Options` class, which also converts and checks them."""

from __future__ import annotations

from argparse import _ActionsContainer
from collections.abc import Iterable
from typing import Any

from .._support.options import Declaration, Options, Switch, flag_of, is_set


def add_declared(
    parser: _ActionsContainer, options: type[Options], names: Iterable[str] | None = None
) -> None:
    """Adds the flags of all options of a class, or of those named."""
    declarations = options.declarations()
    for name in declarations if names is None else names:
        add_flag(parser, name, declarations[name])


def add_flag(parser: _ActionsContainer, name: str, declaration: Declaration, **more: Any) -> None:
    default, kind, help = declaration
    if is_set(default):
        help += f" (default: {default})"
    settings: dict[str, Any] = {"metavar": kind.metavar}
    if isinstance(kind, Switch):
        settings = {"action": "store_true"}
    elif kind.repeatable:
        settings["action"] = "append"
    parser.add_argument(flag_of(name), help=help.replace("%", "%%"), **settings | more)
