"""The roles that `--field` gives to columns."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence

from ...errors import OptionError, quoted
from ..input import ROLES, Input, as_paths

Fields = dict[str, list[str]]  # the names of each role's columns

_BESIDE_TEXT = ("score", "target", "answer")  # with several columns of texts, one for each


def fields_of(files: Input) -> Fields:
    """Those of the input, checked against each other and against its other options."""
    fields: Fields = {}
    for role, names in files.fields.items():
        if role not in ROLES:
            raise OptionError(f"--field has no role {quoted(str(role))}; use {', '.join(ROLES)}")
        is_one = isinstance(names, str) or not isinstance(names, Sequence)
        if given := [str(name) for name in ([names] if is_one else names)]:
            fields[role] = given
    for role, option in replaced_roles(files).items():
        if role in fields:
            raise OptionError(f"{option} takes the place of --field {role}; give only one of them")
    texts = len(fields.get("text", [""]))
    for role in _BESIDE_TEXT:
        if role in fields and len(fields[role]) != texts:
            raise OptionError(
                f"give --field {role} once for each --field text; "
                "further scores are each a --field feature"
            )
    if len(fields.get("source", ())) > 1:
        raise OptionError("--field source is given twice, but a list has one source")
    return fields


def replaced_roles(files: Input) -> dict[str, str]:
    """The roles whose place an option takes, each with that option."""
    rivals = [
        ("references", "--targets", files.targets),
        ("target", "--targets", files.targets),
        ("references", "--ref", as_paths(files.refs)),
        ("target", "--ref", as_paths(files.refs)),
        ("source", "--src", files.src),
        ("id", "--per-source", files.per_source),
    ]
    return {role: option for role, option, value in rivals if value}


def spelled(fields: Mapping[str, Sequence[str]], in_python: bool) -> str:
    """As the user would give them."""
    if in_python:
        short = {role: names[0] if len(names) == 1 else names for role, names in fields.items()}
        return f"Input(..., fields={short!r})"
    pairs = (f"{role}={name}" for role, names in fields.items() for name in names)
    return " ".join(f"--field {shlex.quote(pair)}" for pair in pairs)
