"""--scconfig: the settings of Moses' scorers, such as "case:false,weights:0.3+0.7"."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import InputError, note

# These change nothing in Moses either, or only what it logs, or mert-moses.pl sends them to all.
_HARMLESS = {"case", "reflen", "verbose", "regwin"}


class Config:
    """The last value of a key counts. The methods note which keys have been read."""

    def __init__(self, text: str) -> None:
        self._read: set[str] = set()
        self._values: dict[str, str] = {}
        for part in filter(None, text.split(",")):
            key, colon, value = part.partition(":")
            if not colon:
                raise InputError(f'--scconfig has "{key}", expected key:value')
            self._values[key] = value

    def _get(self, key: str, default: str) -> str:
        self._read.add(key)
        return self._values.get(key, default)

    def _error(self, key: str, expected: str) -> InputError:
        return InputError(f'--scconfig {key} is "{self._values[key]}", expected {expected}')

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        if (value := self._get(key, choices[0])) not in choices:
            raise self._error(key, f"one of {', '.join(choices)}")
        return value

    def numbers(self, key: str, defaults: Sequence[float]) -> list[float]:
        """As many as there are `defaults`, joined by "+"."""
        try:
            values = [float(x) for x in self._get(key, "+".join(map(str, defaults))).split("+")]
        except ValueError:
            values = []
        if len(values) != len(defaults) or not all(0 <= x < math.inf for x in values):
            several = f'{len(defaults)} numbers joined by "+"'
            raise self._error(key, f"{several if defaults[1:] else 'a number'}, none below 0")
        return values

    def regularisation(self) -> tuple[str, int]:
        """How mert smooths its line search, and over how many intervals on each side, if any."""
        kind = self.choice("regtype", ["none", "average", "min"])
        return kind, 0 if kind == "none" else int(self.numbers("regwin", [0])[0])

    def note_unused(self, kind: str) -> None:
        """Moses passes over any key that its scorer does not know."""
        self.regularisation()  # mert-moses.pl sends mert's settings to extractor too
        if "truecase" in self._read and self._values.get("truecase") == "true":
            note("--scconfig truecase:true is read as false, as in Moses; give truecase:1")
        for key in self._values:
            if key not in self._read | _HARMLESS:
                note(f"--scconfig {key} has no effect on {kind}")
