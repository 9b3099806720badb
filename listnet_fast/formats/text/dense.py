"""Which features are stored as dense columns, from the feature fields of sample lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..._kernels.parsing import survey
from ...errors import InputError
from ..schema import UNLABELLED, ColumnGroup, width_of

MAX_DENSE = 10_000

_FAIR_SAMPLE = 16  # fewer lines say little about how often a feature stands
_FEW = 256  # columns that are risked on such a sample
_MOST_LABELS = 200_000  # that are looked at, a tenth of them on any one line


def find_groups(
    fields: Sequence[bytes], required: Sequence[ColumnGroup] = (), underscores_vary: bool = True
) -> dict[ColumnGroup, str]:
    """The features to store densely, each with the character that ends its label.

    `required` groups are stored whatever the sample shows. With `underscores_vary`, a label such
    as "WT_the=" may come and go, as in Moses.
    """
    widths: dict[str, Counter[int]] = {}
    endings: dict[str, str] = {}
    sampled = labels = 0
    for field in fields:
        occurrences: Counter[bytes] = Counter()
        for label, width, ending, glued in survey(field, _MOST_LABELS // 10)[0]:
            name = label.decode(errors="replace") or UNLABELLED
            occurrences[label] += 1
            if occurrences[label] > 1 and "_" not in name and not glued:
                name += f"#{occurrences[label]}"
            if name not in widths:
                widths[name], endings[name] = Counter(), "glued" if glued else ending
            widths[name][width] += 1
        sampled, labels = sampled + bool(occurrences), labels + len(occurrences)
        if labels > _MOST_LABELS:
            break
    usual = {name: max(counts, key=counts.__getitem__) for name, counts in widths.items()}
    old_moses = any(width > 1 for width in usual.values())  # Phrasal looks alike, but omits zeros
    steady = ("=", ":") if old_moses else ("=",)
    groups = {}
    for name, width in usual.items():
        varies = endings[name] not in steady or (underscores_vary and "_" in name)
        strict = not varies or width > 1 or name == UNLABELLED
        seen = widths[name].total()
        if seen >= sampled or (2 * seen >= sampled and (strict or sampled >= _FAIR_SAMPLE)):
            groups[name] = ColumnGroup(name, width, strict)
    groups |= {group.name: group for group in required}
    kept = {group.name for group in (*required, *(g for g in groups.values() if g.required))}
    room = MAX_DENSE - width_of(groups[name] for name in kept)
    if room < 0:
        raise InputError(f"the line is past the limit of {MAX_DENSE:,} dense features")
    optional = [name for name in groups if name not in kept]
    kept.update(optional[: room if sampled >= _FAIR_SAMPLE else min(room, _FEW)])
    return {
        g: ":" if endings.get(g.name) == ":" else "=" for g in groups.values() if g.name in kept
    }


def omits_zeros(fields: Sequence[bytes]) -> bool:
    """Whether features are written "name=value" or in Phrasal's way, and not in Moses'."""
    first = next(filter(bytes.strip, fields), b"")
    return not any(ending == "=" and not glued for _, _, ending, glued in survey(first, _FEW)[0])
