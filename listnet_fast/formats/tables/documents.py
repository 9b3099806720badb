"""A JSON file that is one object may hold its records in several ways."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .table import Record

KEY = "key"  # the column for the keys of an object that has a record under each
ITEMS = "items"  # the column for a record that is an array and nothing else

_MANY = 8  # members, from which on keys are likelier to be ids than names


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {ITEMS: value}


def records_in(document: Record, names: Iterable[str]) -> list[Record] | None:
    """None if the object is itself the one record. `names` are those of the fields, if any."""
    starts = [f"{name.lower()}." for name in names]
    is_named = any(x.startswith(f"{key.lower()}.") for key in document for x in starts)
    members = list(document.values())
    if _are_columns(members) and (is_named or not starts):
        return [{key: column[row] for key, column in document.items()} for row in members[0]]
    if is_named or "choices" in document:
        return None
    arrays = [x for x in members if isinstance(x, list) and x and isinstance(x[0], dict)]
    if len(arrays) == 1 and (starts or len(arrays[0]) >= _MANY):  # as in {"data": [...]}
        return list(map(as_record, arrays[0]))
    if all(isinstance(x, dict | list) for x in members) and (starts or len(members) >= _MANY):
        return [{KEY: key} | as_record(member) for key, member in document.items()]
    return None


def _are_columns(members: list[Any]) -> bool:
    """As pandas writes a table by default: each column's values under the numbers of the rows."""
    if not members or not all(isinstance(member, dict) for member in members):
        return False
    rows = members[0].keys()
    return all(map(str.isdecimal, rows)) and all(member.keys() == rows for member in members)
