"""A table from names to classes, each imported on first use so that start-up stays short."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Generic, TypeVar

from ..errors import InputError

Member = TypeVar("Member")


class Registry(Generic[Member]):
    """`homes` gives each name's "module.member" within `package`; `family` is for messages."""

    def __init__(self, family: str, package: str, homes: Mapping[str, str]) -> None:
        self._family, self._package, self._homes = family, package, homes

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes)

    def __contains__(self, name: object) -> bool:
        return name in self._homes

    def __getitem__(self, name: str) -> Member:
        if name not in self._homes:
            raise InputError(f'there is no {self._family} "{name}"; choose from {", ".join(self)}')
        module, _, member = self._homes[name].rpartition(".")
        found: Member = getattr(import_module(f"{self._package}.{module}"), member)
        return found
