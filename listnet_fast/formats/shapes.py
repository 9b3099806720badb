"""What stands at the start or end of lines and is not text: ids, scores, tags and markup."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

NEARLY_ALL = 0.9

_DECIMAL = r"\d*\.\d+(?:[eE][-+]?\d+)?"
_NUMBER = rf"[-+]?(?:{_DECIMAL}|\d+)"
_SPECIAL = r"</?s>|<\|\w+\|>|<(?:pad|eos|bos|sos/eos)>|\[(?:CLS|SEP)\]"
_LANGUAGE = r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z]{2,3}__|>>\w+<<|<2\w+>"


class Shape(NamedTuple):
    name: str
    start: str = ""  # the pattern of it at the start of a line
    end: str = ""
    fewest: int = 1  # distinct examples that are evidence of it; one id may just be a word


SHAPES = [
    Shape("JSON", start=r'\[?\{\s*"[^"]*"\s*:'),
    Shape("a special token", _SPECIAL, _SPECIAL),
    Shape("a language tag", rf"(?:{_LANGUAGE})(?= )", rf"(?<= )(?:{_LANGUAGE})"),
    Shape("markup (SGML or XML)", start=r"</?[A-Za-z?!][^<>]*>"),
    Shape(
        "a column of numbers",
        start=rf"{_NUMBER}(?=\t| *\|\|\|)|-?{_DECIMAL}(?=[,;][^\d ])",
        end=rf'(?:\t|\|\|\|) *{_NUMBER}|(?:[,;] ?"?-|(?<!\d)[,;]"?){_DECIMAL}"?',
    ),
    Shape("a score", rf"-{_DECIMAL}(?= )", rf"(?<= )-{_DECIMAL}", fewest=3),
    Shape("an id in brackets, as in sclite's trn", end=r"(?<=\s)\([\w.-]*\d[\w.-]*\)", fewest=3),
    Shape(
        "an id",
        start=r"(?=[\w.-]*[-_]\w)[A-Za-z_.-]*\d[\w.-]*(?=\s)|[A-Za-z]+\d{3,}(?=\t)",
        fewest=5,
    ),
    Shape("a tab between two texts", start=r"[^\t]+\t\S+"),
]
_ONLY_A_NUMBER = re.compile(_NUMBER).fullmatch
_ENDING = 48  # characters, in which the end of a line is looked at
# Every shape has one of these near an end, or a tab. Ordinary text is thus spared the patterns.
_TELLTALE = re.compile(r"[\d<{\[_]").search


def _examples(shape: Shape, lines: Sequence[str]) -> list[str]:
    start, end = (
        shape.start and re.compile(shape.start),
        shape.end and re.compile(f"(?:{shape.end})$"),
    )
    matches = (
        (start and start.match(line)) or (end and end.search(line, max(0, len(line) - _ENDING)))
        for line in lines
    )
    return [match[0].strip() for match in matches if match]


def common_shapes(lines: Sequence[str], share: float = NEARLY_ALL) -> dict[str, str]:
    """The names of the shapes that this share of the lines have, each with an example."""
    lines = [line for line in map(str.strip, lines) if line and not _ONLY_A_NUMBER(line)]
    suspects = [x for x in lines if "\t" in x or _TELLTALE(x[:_ENDING] + x[-_ENDING:])]
    if len(suspects) < share * len(lines):
        return {}
    found = {}
    for shape in SHAPES:
        examples = _examples(shape, lines)
        if len(set(examples)) >= shape.fewest and len(examples) >= share * len(lines):
            found[shape.name] = examples[0]
    return found
