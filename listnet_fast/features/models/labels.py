"""What the features from models are called if the user does not say."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence

from ...errors import OptionError
from ...formats.schema import TOTAL, UNLABELLED
from ...lists.preprocessing import FeatureSpec
from .. import BUILT_IN, PREFIXES


class DefaultLabel(str):
    """One that the user did not choose, and that gives way if another feature has it too."""


def is_reserved(label: str) -> bool:
    """Whether a model file would take a weight of this name for that of a built-in feature."""
    name = f"@{label}"
    return (
        label in BUILT_IN or name in (TOTAL, UNLABELLED) or name.startswith((*PREFIXES.values(),))
    )


def unreserved(label: str, kind: str) -> str:
    return f"{kind}-{label}" if is_reserved(label) else label


def with_distinct_labels(specs: Sequence[FeatureSpec]) -> tuple[FeatureSpec, ...]:
    """Features that would share a default label are called after their models, or else numbered."""
    counts = Counter(spec.label for spec in specs)

    def gives_way(spec: FeatureSpec) -> bool:
        return isinstance(spec.label, DefaultLabel) and counts[spec.label] > 1

    taken = {spec.label for spec in specs if not gives_way(spec)}
    distinct = []
    for place, spec in enumerate(specs):
        if gives_way(spec):
            if spec in specs[:place]:
                raise OptionError(f"{_model_name(spec)} is given twice with the same settings")
            label = stem = unreserved(_model_name(spec), spec.kind)
            number = 1
            while label in taken:
                number += 1
                label = f"{stem}-{number}"
            taken.add(label)
            spec = spec._replace(label=label)
        distinct.append(spec)
    return tuple(distinct)


def _model_name(spec: FeatureSpec) -> str:
    """Such as "gpt2", "t5-small-backward", or "news" for news.arpa.gz."""
    options = spec.options
    if "model" in options:
        name = os.path.basename(os.path.abspath(options["model"]))
    elif "path" in options:
        name = os.path.basename(options["path"]).lstrip(".").partition(".")[0]
    else:
        name = spec.label
    name = re.sub(r"[^\w.-]+", "-", name)
    return f"{name}-backward" if options.get("backward") else name
