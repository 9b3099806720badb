"""Reads the members of a JSON object that is not trusted."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError, quoted

Value = TypeVar("Value")
Record = TypeVar("Record", bound=NamedTuple)


def is_finite_number(value: Any) -> bool:
    return type(value) in (float, int) and abs(value) <= sys.float_info.max


class Members:
    """Those of `data`, which is called `name` in messages and may only have the `known` ones."""

    def __init__(self, data: Any, name: str, known: Iterable[str]) -> None:
        if not isinstance(data, dict):
            raise InputError(f"{name} has the wrong type")
        if unknown := data.keys() - set(known):
            raise InputError(
                f"{name} has the member {quoted(min(unknown))}, which this release does not know; "
                "check its spelling, or upgrade listnet-fast"
            )
        self._data = data

    @classmethod
    def record(cls, kind: type[Record], data: Any, name: str) -> Record:
        """A named tuple from `data`, whose members must have the types of its defaults."""
        members = cls(data, name, kind._fields)
        return kind._make(members.get(key, usual) for key, usual in kind._field_defaults.items())

    def get(self, key: str, usual: Value) -> Value:
        """The member, or `usual` if it is absent. It must have that type; an array is a tuple."""
        value = self._data.get(key, usual)
        if isinstance(value, list):
            value = tuple(value)
        if isinstance(usual, float) and is_finite_number(value):
            value = float(value)
        if not isinstance(value, type(usual)):
            raise InputError(f'"{key}" has the wrong type')
        return value
