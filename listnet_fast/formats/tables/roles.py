"""Finds the columns that the fields name, and checks that their shapes suit their roles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError, quoted
from ..input import Input
from .columns import Column, columns_of, find_column, members_of
from .fields import Fields, fields_of
from .suggestion import holds_numbers, listing, missing_fields
from .table import Table

MARK = "listnet_"  # how the names of the columns that we write begin

# OpenAI's and vLLM's batch output, and their responses alone: of chats, then of completions.
_BODIES = ("response.body.", "response.", "")
_CHOICES = {
    "choices.message.content": "choices.logprobs.content.logprob",
    "choices.text": "choices.logprobs.token_logprobs",
}


class Roles(NamedTuple):
    """The columns of each role. `feature_names` run parallel to `feature`."""

    id: list[Column]
    text: list[Column]
    score: list[Column]
    target: list[Column]
    references: list[Column]
    source: list[Column]
    answer: list[Column]
    feature: list[Column]
    feature_names: list[str]
    unused: list[str]  # the columns with a number per candidate that have no role
    are_responses: bool  # whether the records are in OpenAI's format

    @property
    def depth(self) -> int:
        """1 if the candidates are the items of an array, and otherwise 0."""
        return self.text[0].depth

    @property
    def are_flat(self) -> bool:
        """Whether each record is one candidate."""
        return len(self.text) == 1 and not self.depth

    def width_of(self, feature: Column) -> int:
        return max(feature.width, 1) if feature.depth > self.depth else 1


class _NoSuchColumn(InputError):
    """A broader sample may show it, or else gives the better advice."""


def roles_of(table: Table, files: Input) -> Roles:
    try:
        return _roles(table, columns_of(table.sample()), files, broad=False)
    except _NoSuchColumn:
        return _roles(table, columns_of(table.sample(broad=True)), files, broad=True)


def _roles(table: Table, columns: Sequence[Column], files: Input, broad: bool) -> Roles:
    given = fields_of(files)
    if not columns:
        raise InputError(f"{table.name}: there are no records")
    standard = {} if "text" in given else _response_fields(columns)
    fields = standard | given
    if given and "text" not in fields and table.suffix == ".jsonl":
        fields = _with_our_keys(columns, given, files, table.name)
    try:
        found = {
            role: [x for name in fields.get(role, ()) for x in _columns(columns, role, name)]
            for role in Roles._fields[:8]
        }
    except InputError as error:
        raise type(error)(f"{table.name}: {error}") from None
    if not found["text"]:
        said = "say which columns to read" if not given else "say which column has the candidates"
        raise missing_fields(said, table.name, columns, files) if broad else _NoSuchColumn
    labels = Counter(column.label for column in found["feature"])
    names = [x.label if labels[x.label] == 1 else x.name for x in found["feature"]]
    used = {column.name for some in found.values() for column in some}
    unused = [
        quoted(x.name)
        for x in (() if standard else columns)
        if x.depth == found["text"][0].depth and x.name not in used and holds_numbers(x)
        if x.name and not x.name.startswith(MARK)
    ]
    roles = Roles(**found, feature_names=names, unused=unused, are_responses=bool(standard))
    if cause := _why_unsuitable(roles, files):
        raise InputError(f"{table.name}: {cause}")
    if roles.are_flat and not roles.id and files.per_source is None:
        cause = (
            f"each {table.unit} has one candidate, so say which belong together, "
            "by the field id or by --per-source N"
        )
        raise missing_fields(cause, table.name, columns, files) if broad else _NoSuchColumn
    return roles


def _response_fields(columns: Sequence[Column]) -> Fields:
    named = {column.name: column for column in columns if column.examples}
    for body in _BODIES:
        for text, score in _CHOICES.items():
            if body + text in named and (body or "object" in named):
                fields = {"id": "custom_id", "text": body + text, "score": body + score}
                return {role: [name] for role, name in fields.items() if name in named}
    if {"custom_id", "response.body.output.content.text"} <= named.keys():
        # The Responses API gives one reply to a request, after any items of reasoning.
        return {"id": ["custom_id"], "text": ["response.body.output.-1.content.text"]}
    return {}


def _with_our_keys(columns: Sequence[Column], given: Fields, files: Input, name: str) -> Fields:
    """In our own JSON lines, the keys keep their roles beside the fields that are given."""
    keys = {column.key for column in columns if column.examples}
    if not {("id",), ("text",)} <= {column.steps for column in columns}:
        return given
    if "sparse" in keys:
        raise InputError(f'{name}: lines with "sparse" features cannot be read with --field')
    if files.refs or files.targets:
        keys -= {"references", "target"}
    if files.src:
        keys -= {"source"}
    roles = ("id", "text", "score", "target", "references", "source")
    fields = {role: [role] for role in roles if role in keys} | given
    if "features" in keys and "features" not in given.get("feature", ()):
        fields["feature"] = ["features", *given.get("feature", ())]
    return fields


def _columns(columns: Sequence[Column], role: str, name: str) -> list[Column]:
    """A feature may be a whole object of numbers."""
    if column := find_column(columns, name):
        return [column]
    if role == "feature" and (members := members_of(columns, name)):
        return members
    raise _NoSuchColumn(
        f"there is no column {quoted(name)} for the field {role}. {listing(columns)}"
    )


def _why_unsuitable(roles: Roles, files: Input) -> str | None:
    depth = roles.depth
    deepest = {"id": 1, "text": min(depth, 1), "target": depth, "answer": depth, "source": 1}
    deepest |= {"references": 1, "score": depth + 1, "feature": depth + 1}
    for role, most in deepest.items():
        for column in getattr(roles, role):
            if column.depth > most:
                return (
                    f"{quoted(column.name)} has more levels of arrays than the field {role} takes; "
                    "pick an item by its position, as in NAME.0 or NAME.*.0"
                )
    for column in roles.id:
        is_parallel = column.key == roles.text[0].key or len(column.steps) == 2
        if depth and column.depth and is_parallel:
            return f"{quoted(column.name)} has a value per candidate, but an id is that of a list"
    if len(roles.text) > 1 and depth:
        return "the field text may be repeated only for columns with one text each"
    if len(roles.text) > 1 and roles.feature:
        return "with several columns of texts, features must come from --feature files"
    if files.per_source is not None and not roles.are_flat:
        return "each record is a list, so leave out --per-source"
    if {x.steps for x in roles.target} & {x.steps for x in roles.feature + roles.score}:
        return "the target is also given as a score or feature, which would teach the model nothing"
    for column in (*roles.text, *roles.references):
        if not column.depth and _are_printed_arrays(column):
            return (
                f"{quoted(column.name)} holds arrays that were saved as text, such as "
                f"{quoted(column.examples[0])}; save the table as JSON or Parquet, which keep them"
            )
    return None


def _are_printed_arrays(column: Column) -> bool:
    """As pandas writes a column of lists to CSV."""
    looks_so = re.compile(r"""\[(['"]).*['"]\]""", re.DOTALL).fullmatch
    return bool(column.examples) and all(looks_so(str(value)) for value in column.examples)
