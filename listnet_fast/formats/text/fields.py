"""The "|||" family: which field holds what, from sample lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ..._kernels.parsing import survey
from .layout import Layout

# Marian puts alignments, hard or soft, and word scores between the text and the features.
_BETWEEN = re.compile(rb"\s*(WordScores=|(\d+-\d+(\s+|$))*$|\d+-\d+ .*= |([-+.e\d]+,){2}[-+.e\d])")
# Moses' segmentation, "0-1=0-2 2=3", only looks like features.
_SEGMENTATION = re.compile(rb"\s*[-\d]+=[-\d]+(\s+[-\d]+=[-\d]+)*\s*")
_SOFT_ALIGNMENT = re.compile(rb"[-+.e\d\s]*,[-+.,e\d\s]*")
# marian-scorer appends its score to an alignment or to word scores, if the lines have those.
_APPENDED = re.compile(rb"\s(?!WordScores=)\S+=\s.*")
_LOOKS_LABELLED = re.compile(rb"\s*[^\s=]+(=|:\s)")
_MOST_FIELDS = 32  # that are looked at


def _is_labelled(field: bytes) -> bool:
    labels = [label for label, *_ in survey(field, 2)[0]]
    return any(labels) and labels[0] != b"WordScores" and not _SEGMENTATION.fullmatch(field)


def _is_between(field: bytes) -> bool:
    return bool(_BETWEEN.match(field) or _SOFT_ALIGNMENT.fullmatch(field))


def _is_total(field: bytes) -> bool:
    """Whether it is meant as one: the parser reports "nan" and other slips with their line."""
    return len(field.split(None, 1)) == 1 and not re.fullmatch(rb"\s*(\d+-\d+|\S*=\S*)\s*", field)


def _is_number(field: bytes) -> bool:
    return survey(field, 2) == ([(b"", 1, "\0", False)], True)


def _layout_of(line: bytes) -> Layout:
    """One line's layout, leaving aside separators inside its text."""
    fields = line.rstrip(b"\r\n").split(b"|||")
    places = range(2, len(fields))[-_MOST_FIELDS:]
    place = next((k for k in places if _is_labelled(fields[k])), None)
    if place is None:  # perhaps the first value is no number, which the parser will report
        faulty = (k for k in places if _LOOKS_LABELLED.match(fields[k]))
        place = next((k for k in faulty if not _is_between(fields[k])), 2)
    fields += [b""] * (place + 1 - len(fields))
    total_follows = place + 1 < len(fields) and _is_total(fields[place + 1])
    if place > 2 and not total_follows and _is_number(fields[place - 1]):
        return Layout(len(fields) - place + 3, 3, 2)  # Travatar
    between = 0
    while place - between > 2 and _is_between(fields[place - between - 1]):
        between += 1
    features = 2 + between
    # Nematus' one score is its total as well.
    total = features if _is_number(fields[place]) else -1
    if total_follows:
        total = features + 1
    appended = (k for k in range(2, features) if _APPENDED.search(fields[place - features + k]))
    return Layout(len(fields) - place + features, features, total, extras=next(appended, 0))


def find_layout(lines: Sequence[bytes]) -> Layout:
    """The commonest layout; of several, the one with the fewest fields before the features."""
    counts = Counter(map(_layout_of, lines))
    return max(counts, key=lambda layout: (counts[layout], -layout.features, -layout.fields))


def feature_field(line: bytes, layout: Layout) -> bytes:
    """A line's features, wherever the separators in its text have moved them."""
    fields = line.rstrip(b"\r\n").split(b"|||")
    shifts = [max(len(fields) - layout.fields, 0), *range(_MOST_FIELDS)]
    shifts = [shift for shift in shifts if layout.features + shift < len(fields)]
    if not shifts:
        return b""
    shift = next((k for k in shifts if _is_labelled(fields[layout.features + k])), shifts[0])
    appended = layout.extras and _APPENDED.search(fields[layout.extras + shift])
    return fields[layout.features + shift] + (appended[0] if appended else b"")


def unused_numbers(lines: Sequence[bytes], layout: Layout) -> list[str]:
    """The fields that hold a number or labelled ones on most lines, and are not read."""
    found: Counter[int] = Counter()
    for line in lines:
        fields = line.rstrip(b"\r\n").split(b"|||")
        for k in set(range(2, len(fields))) - {layout.features, layout.total, layout.extras}:
            found[k] += (
                _is_number(fields[k])
                or _is_labelled(fields[k])
                or bool(_APPENDED.search(fields[k]) and _is_between(fields[k]))
            )
    return [f"field {k + 1}" for k, count in sorted(found.items()) if 2 * count > len(lines)]
