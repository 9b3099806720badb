"""Options that are declared once, as the fields of a dataclass.

The command line's flags and help, the API's keywords, the conversion of values and their checks
all derive from the declaration, so an option means the same wherever it is given:

    class MiraOptions(TunerOptions):
        epochs: int = option(300, Whole(at_least=1), "passes over the lists")
"""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from ..errors import OptionError
from .registry import Registry

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):  # Python 3.10 lacks it, and only type checkers need it
        return lambda cls: cls


Value = TypeVar("Value")
Group = TypeVar("Group", bound="Options")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


class Kind:
    """What values an option takes. It reads them from the command line's text or from Python."""

    expected = "text"
    repeatable = False  # whether the flag may be given several times

    def __init__(self, metavar: str = "TEXT") -> None:
        self.metavar = metavar

    def convert(self, value: Any) -> Any:
        """The value as plain Python; a ValueError or TypeError if it is not `expected`."""
        if not isinstance(value, str):
            raise TypeError
        return str(value)

    def check(self, name: str, value: Any) -> Any:
        """The converted value of the option `name`. None stands for one that was not given."""
        try:
            return None if value is None else self.convert(value)
        except OptionError:
            raise
        except (TypeError, ValueError, OverflowError):
            cause = f"{flag_of(name)} is {self.shown(value)}, expected {self.expected}"
            raise OptionError(cause) from None

    def shown(self, value: Any) -> str:
        return f'"{value}"'


class Text(Kind):
    """Any text."""


class Pattern(Kind):
    expected = "a regular expression"

    def convert(self, value: Any) -> str:
        try:
            return str(re.compile(value).pattern)
        except re.error as error:
            raise ValueError(error) from None


class FileName(Kind):
    expected = "a path"

    def convert(self, value: Any) -> str:
        return os.fsdecode(value)


class Switch(Kind):
    expected = "true or false"

    def convert(self, value: Any) -> bool:
        if not isinstance(value, bool | int | np.bool_):
            raise TypeError
        return bool(value)


class Choice(Kind):
    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = list(choices)
        # A registry may know more names than it lists, such as those of interpolated metrics.
        self._known = choices if isinstance(choices, Registry) else self.choices
        self.metavar = "{" + ",".join(self.choices) + "}"
        self.expected = f"one of {', '.join(self.choices)}"

    def convert(self, value: Any) -> str:
        if not isinstance(value, str) or value not in self._known:
            raise ValueError
        return str(value)


class Number(Kind):
    """A finite number that is not negative and, if `positive`, not 0."""

    def __init__(self, metavar: str = "X", positive: bool = False) -> None:
        self.metavar, self.positive = metavar, positive
        self.expected = "a number above 0" if positive else "a number of at least 0"

    def convert(self, value: Any) -> float:
        number = float(value)
        if not 0 <= number < math.inf or (self.positive and not number):
            raise ValueError
        return number

    def shown(self, value: Any) -> str:
        try:
            return repr(float(value))
        except (TypeError, ValueError, OverflowError):
            return super().shown(value)


class Whole(Kind):
    def __init__(self, at_least: int = 0, at_most: int | None = None, metavar: str = "N") -> None:
        self.metavar, self.at_least, self.at_most = metavar, at_least, at_most
        self.expected = f"a whole number of at least {at_least}"
        if at_most is not None:
            self.expected = f"a whole number from {at_least} to the limit of {at_most:,}"

    def convert(self, value: Any) -> int:
        number = int(value)
        if isinstance(value, Real) and float(value) != float(number):
            raise ValueError
        if number < self.at_least or (self.at_most is not None and number > self.at_most):
            raise ValueError
        return number

    def shown(self, value: Any) -> str:
        return str(value)


class NameList(Kind):
    """Names, in a sequence or joined by commas."""

    expected = "names"
    repeatable = True

    def __init__(self, metavar: str = "NAME,...") -> None:
        self.metavar = metavar

    def convert(self, value: Any) -> tuple[Any, ...]:
        items = [value] if isinstance(value, str) else value
        return tuple(name for item in items for name in self.split(item))

    def split(self, item: Any) -> list[Any]:
        return [name for name in map(str.strip, str.split(item, ",")) if name]


class AsGiven(Kind):
    """A value that whatever uses it will check, such as a client of Dask."""

    def convert(self, value: Any) -> Any:
        return value


class Declaration(NamedTuple):
    default: Any
    kind: Kind
    help: str


def option(default: Value, kind: Kind, help: str) -> Value:
    """A field of an `Options` class. Fields without this are settings that users cannot give."""
    return field(default=default, metadata={"declaration": Declaration(default, kind, help)})


@dataclass_transform(kw_only_default=True)
@dataclass(init=False, repr=False, eq=False)
class Options:
    """A group of options, converted and checked when it is made. It cannot be changed after that.

    Every subclass is a dataclass that shares these methods. Generating them for each, as
    `dataclass(frozen=True)` would, takes a tenth of a command's start-up.
    """

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would make one up, slowly
        dataclass(init=False, repr=False, eq=False)(cls)

    def __init__(self, **given: Any) -> None:
        for each in fields(self):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            value = given.pop(each.name, default)
            if each.metadata:
                value = each.metadata["declaration"].kind.check(each.name, value)
            vars(self)[each.name] = default if value is None else value
        if given:
            raise TypeError(f"{type(self).__name__} has no option {min(given)}")
        self.check()

    def check(self) -> None:
        """Refuses values that do not go together."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{name} cannot be changed; dataclasses.replace makes other options")

    def _compared(self) -> tuple[Any, ...]:
        return type(self), *(getattr(self, each.name) for each in fields(self) if each.compare)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and self._compared() == other._compared()

    def __hash__(self) -> int:
        return hash(self._compared())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.settings()})"

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declaration"] for each in fields(cls) if each.metadata}

    @classmethod
    def among(cls: type[Group], given: Mapping[str, Any]) -> Group:
        """This group's options out of `given`, which may hold others too."""
        return cls(**{name: given[name] for name in cls.declarations() if name in given})

    def settings(self) -> dict[str, Any]:
        """The options that are set, as a model file records them."""
        values = {name: getattr(self, name) for name in self.declarations()}
        return {name: value for name, value in values.items() if is_set(value)}


def split_options(given: Mapping[str, Any], *groups: type[Options]) -> list[Any]:
    """Each group's options out of `given`, which must hold no others."""
    known = [name for group in groups for name in group.declarations()]
    if unknown := given.keys() - set(known):
        raise OptionError(f"{min(unknown)} is no option here; they are {', '.join(known)}")
    return [group.among(given) for group in groups]


def is_set(value: Any) -> bool:
    """Whether a value is more than None, False or an empty collection, which mean "not given"."""
    if isinstance(value, bool | np.bool_ | tuple | list | Mapping):
        return bool(value)
    return value is not None
