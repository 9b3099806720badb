"""The "|||" family: which field holds what, and which features are dense, from sample lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .._kernels.parsing import survey
from ..errors import InputError
from .schema import UNLABELLED, Group, width_of

MAX_DENSE = 10_000

# Marian puts alignments, hard or soft, and word scores between the text and the features.
_BETWEEN = re.compile(rb"\s*(WordScores=.*|(\d+-\d+\s*)*|(\S*\d,\d[-+.,e\d]*\s*)+)\s*")
_SPANS = re.compile(rb"[-\d]*")


class Layout(NamedTuple):
    """The number of fields, and the places of the features and the total (or -1), from 0."""

    fields: int
    features: int
    total: int


def _is_labelled(field: bytes) -> bool:
    labels = [label for label, *_ in survey(field)[0]]
    # Moses' segmentation, "0-1=0-2 2=3", only looks like features.
    return labels[:1] != [b"WordScores"] and not all(map(_SPANS.fullmatch, labels))


def _is_number(field: bytes) -> bool:
    """Whether it is meant as one: the parser reports "nan" and other slips with their line."""
    return (
        len(field.split()) == 1
        and not _is_labelled(field)
        and not re.fullmatch(rb"\s*\d+-\d+\s*", field)
    )


def _divide(line: bytes) -> tuple[Layout, bytes]:
    """One line's layout, leaving aside separators inside its text, and its feature field."""
    fields = line.rstrip(b"\r\n").split(b"|||")
    place = next((k for k in range(2, len(fields)) if _is_labelled(fields[k])), None)
    if place is None:
        place = next((k for k in range(2, len(fields)) if survey(fields[k])[1]), 2)
    fields += [b""] * (place + 1 - len(fields))
    total_follows = place + 1 < len(fields) and _is_number(fields[place + 1])
    if (
        place > 2
        and not total_follows
        and survey(fields[place - 1]) == ([(b"", 1, "\0", False)], True)
    ):
        return Layout(len(fields) - place + 3, 3, 2), fields[place]  # Travatar
    between = 0
    while place - between > 2 and _BETWEEN.fullmatch(fields[place - between - 1]):
        between += 1
    features = 2 + between
    layout = Layout(len(fields) - place + features, features, features + 1 if total_follows else -1)
    return layout, fields[place]


def find_layout(lines: Sequence[bytes]) -> Layout:
    """The commonest layout."""
    return Counter(_divide(line)[0] for line in lines).most_common(1)[0][0]


def find_groups(lines: Sequence[bytes], required: Sequence[Group] = ()) -> dict[Group, str]:
    """The features to store densely, each with the character that ends its label.

    `required` groups are demanded of every line, whatever the sample shows.
    """
    widths: dict[str, Counter[int]] = {}
    marks: dict[str, str] = {}
    for line in lines:
        occurrences: Counter[bytes] = Counter()
        for label, width, mark, glued in survey(_divide(line)[1])[0]:
            name = label.decode(errors="replace") or UNLABELLED
            occurrences[label] += 1
            if occurrences[label] > 1 and "_" not in name and not glued:
                name += f"#{occurrences[label]}"
            widths.setdefault(name, Counter())[width] += 1
            marks.setdefault(name, "glued" if glued else mark)
    usual = {name: counts.most_common(1)[0][0] for name, counts in widths.items()}
    old_moses = any(width > 1 for width in usual.values())  # Phrasal looks alike, but omits zeros
    groups = {}
    for name, width in usual.items():
        labelled_dense = "_" not in name and marks[name] in ("=", ":" if old_moses else "=")
        strict = labelled_dense or width > 1 or name == UNLABELLED
        seen = widths[name].total()
        if (2 * seen >= len(lines) and (strict or len(lines) >= 16)) or seen >= len(lines):
            groups[name] = Group(name, width, strict)
    groups |= {group.name: group for group in required}
    if width_of(groups.values()) > MAX_DENSE:
        raise InputError(
            f"the lines have more than {MAX_DENSE:,} dense features, which is the limit"
        )
    return {group: ":" if marks.get(name) == ":" else "=" for name, group in groups.items()}


def omits_zeros(lines: Sequence[bytes]) -> bool:
    """Whether features are written "name=value" or in Phrasal's way, and not in Moses'."""
    return not any(
        mark == "=" and not glued for _, _, mark, glued in survey(_divide(lines[0])[1])[0]
    )
