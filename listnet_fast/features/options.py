"""The options that choose features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._support.options import NameList, Switch, option
from ..checks.unused import refuse_unused
from ..errors import OptionError
from ..lists.preprocessing import FeatureSpec
from . import BUILT_IN
from .models.labels import with_distinct_labels
from .models.specs import function
from .votes import AnswerOptions


class FeatureList(NameList):
    """Names of built-in features, and in Python also features with settings."""

    def convert(self, value: Any) -> tuple[Any, ...]:
        is_one = isinstance(value, FeatureSpec) or callable(value)
        return with_distinct_labels(super().convert([value] if is_one else value))

    def split(self, item: Any) -> list[Any]:
        if isinstance(item, FeatureSpec):
            return [item]
        if callable(item):
            return [function(item)]
        kinds = super().split(item)
        for kind in kinds:
            if kind not in BUILT_IN:
                known = ", ".join(BUILT_IN)
                raise OptionError(f'there is no built-in feature "{kind}"; choose from {known}')
        return list(map(FeatureSpec, kinds))


@dataclass(frozen=True)
class FeatureOptions(AnswerOptions):
    add: tuple[FeatureSpec, ...] = option(
        (), FeatureList(), f"built-in features: {', '.join(BUILT_IN)}"
    )
    decoder_only: bool = option(
        False, Switch(), "leave out the total and the length, so that a decoder can use the weights"
    )


def with_answer(
    specs: Sequence[FeatureSpec], answer: str | None, allow_unused: bool = False
) -> tuple[FeatureSpec, ...]:
    """The features, with the votes counted on the answers that this pattern finds."""
    if answer is None:
        return tuple(specs)
    if not any(spec.kind == "votes" for spec in specs):
        refuse_unused("--answer needs --add votes, --add auto or --select majority", allow_unused)
    votes = FeatureSpec("votes", options={"answer": answer})
    return tuple(votes if spec.kind == "votes" else spec for spec in specs)
