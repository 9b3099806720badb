"""The options that choose features."""

from __future__ import annotations

from typing import Any

from .._support.options import NameList, Options, Switch, option
from ..errors import OptionError
from ..lists.preprocessing import FeatureSpec
from . import BUILT_IN
from .models.labels import with_distinct_labels
from .models.specs import function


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


class FeatureOptions(Options):
    add: tuple[FeatureSpec, ...] = option(
        (), FeatureList(), f"built-in features: {', '.join(BUILT_IN)}"
    )
    decoder_only: bool = option(
        False, Switch(), "leave out the total and the length, so that a decoder can use the weights"
    )
