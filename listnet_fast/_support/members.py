"""Reads the members of a JSON object that is not trusted."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from ..errors import InputError, quoted

Value = TypeVar("Value")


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

    def get(self, key: str, usual: Value) -> Value:
        """The member, or `usual` if it is absent. It must have that type; an array is a tuple."""
        value = self._data.get(key, usual)
        if isinstance(value, list):
            value = tuple(value)
        if not isinstance(value, type(usual)):
            raise InputError(f'"{key}" has the wrong type')
        return value
