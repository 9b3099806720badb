"""The columns that some records show, and which of them a name with dots stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...errors import InputError, quoted

# A step into a record is a key, a position in an array, or `EACH` item of an array.
Step = str | int | None
EACH = None
Steps = tuple[Step, ...]

UNNAMED = "column"  # without a header, the columns are column1, column2 and so on

_DEEPEST = 12  # steps
_MOST_COLUMNS = 20_000
_EXAMPLES = 400  # values of a column
_POSITION = r"(?:\.(-?\d{1,9}|\*))?"


@dataclass
class Column:
    """The values at one path of the records.

    Attributes:
        steps: The path.
        examples: Some of the values that are not missing.
        width: The most items that its innermost array was seen to have.
        label: Its last key as the user spelled it, and whatever follows that.
    """

    steps: Steps
    examples: list[Any] = field(default_factory=list)
    width: int = 0
    label: str = ""

    @property
    def key(self) -> str:
        """That of the record's own member which holds it."""
        return str(self.steps[0])

    @property
    def depth(self) -> int:
        """The number of arrays that its values are spread over."""
        return self.steps.count(EACH)

    @property
    def name(self) -> str:
        return ".".join(str(step) for step in self.steps if step is not EACH)


def columns_of(records: Iterable[Any]) -> list[Column]:
    """In the order in which they first appear."""
    found: dict[Steps, Column] = {}

    def visit(value: Any, steps: Steps, width: int) -> None:
        if isinstance(value, dict) and len(steps) < _DEEPEST:
            for key, member in value.items():
                visit(member, (*steps, str(key)), width)
        elif isinstance(value, list) and len(steps) < _DEEPEST:
            for item in value[:16]:
                visit(item, (*steps, EACH), len(value))
        elif steps and (steps in found or len(found) < _MOST_COLUMNS):
            column = found.get(steps) or found.setdefault(steps, Column(steps))
            if value is not None and len(column.examples) < _EXAMPLES:
                column.examples.append(value)
                column.width = max(column.width, width)

    for record in records:
        visit(record, (), 0)
    # A null stands just as well for a missing array or object.
    containers = {steps[:stop] for steps in found for stop in range(len(steps))}
    return [x for steps, x in found.items() if x.examples or steps not in containers]


def _matched(column: Column, name: str, flags: int) -> Column | None:
    """The column, if `name` is its keys with dots; a number after an array's key picks one item."""
    keys = [step for step in column.steps if isinstance(step, str)]
    spaces = r"\s*" if flags else ""
    parts = [
        _POSITION if step is EACH else rf"\.{spaces}({re.escape(_trimmed(step, flags))}){spaces}"
        for step in column.steps
    ]
    match = re.fullmatch("".join(parts), f".{name}", flags)
    if not match:
        return None
    steps = tuple(
        int(given) if step is EACH and given not in (None, "*") else step
        for step, given in zip(column.steps, match.groups(), strict=True)
    )
    last_key = max(place for place, step in enumerate(column.steps) if step == keys[-1])
    return replace(column, steps=steps, label=f".{name}"[match.start(last_key + 1) :].strip())


def _trimmed(key: Step, flags: int) -> str:
    return str(key).strip() if flags else str(key)


def find_column(columns: Sequence[Column], name: str) -> Column | None:
    """Case, and spaces around a key, count only where they tell two columns apart."""
    candidates = [x for x in columns if x.key.strip().lower() in name.lower()]
    for flags in (0, re.IGNORECASE):
        found = [match for x in candidates if (match := _matched(x, name, flags))]
        if len(found) > 1 and found[0].name == found[1].name and found[0].depth != found[1].depth:
            raise InputError(f"{quoted(name)} is an array in some records, and not in others")
        if len(found) > 1:
            raise InputError(f"there is more than one column named {quoted(name)}")
        if found:
            return found[0]
    return None


def members_of(columns: Sequence[Column], name: str) -> list[Column]:
    """The columns inside the object of this name."""
    inside = (x for x in columns if x.name.lower().startswith(f"{name.lower()}."))
    return [replace(x, label=x.name[len(name) + 1 :]) for x in inside if len(x.steps) > 1]
