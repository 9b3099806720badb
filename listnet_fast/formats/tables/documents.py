"""A JSON file that is one object may hold its records in several ways."""

from __future__ import annotations

from itertools import chain
from typing import Any

from .fields import Fields
from .table import Record

KEY = "key"  # the column for the keys of an object that has a record under each
ITEMS = "items"  # the column for a record that is an array and nothing else

_MANY = 8  # members, from which on keys are likelier to be ids than names


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {ITEMS: value}


def records_in(document: Record, fields: Fields) -> list[Record] | None:
    """None if the object is itself the one record."""
    starts = [f"{name.lower()}." for name in chain.from_iterable(fields.values())]
    is_named = any(x.startswith(f"{key.lower()}.") for key in document for x in starts)
    members = list(document.values())
    if _are_columns(members) and (is_named or not starts):
        return [{key: column[row] for key, column in document.items()} for row in members[0]]
    if _is_split(document):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if _are_arrays_of_columns(document, fields):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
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


def _is_split(document: Record) -> bool:
    """As pandas writes a table with orient="split"."""
    names, rows = document.get("columns"), document.get("data")
    if not isinstance(names, list) or not isinstance(rows, list):
        return False
    fit = all(isinstance(row, list) and len(row) == len(names) for row in rows)
    return fit and all(isinstance(name, str | int) for name in names)


def _are_arrays_of_columns(document: Record, fields: Fields) -> bool:
    """Arrays of one length are a single list, unless one has the ids or a list in each item."""
    columns = {key.lower(): x for key, x in document.items() if isinstance(x, list) and x}
    if len(columns) < len(document) or len(set(map(len, columns.values()))) != 1:
        return False
    if not fields:  # only to list the columns, where ids show by standing twice
        firsts = [x for x in columns.values() if len(x) >= _MANY > len(columns)]
        return any(isinstance(x[0], list) or x[0] == x[1] for x in firsts)
    texts = columns.get(fields.get("text", [""])[0].lower(), [None])
    return isinstance(texts[0], list) or any(x.lower() in columns for x in fields.get("id", ()))
