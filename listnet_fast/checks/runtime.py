"""The part of check 4 for the options that only neural models use."""

from __future__ import annotations

from collections.abc import Iterable

from .._support.options import flag_of
from ..features.models.options import Runtime
from ..lists.preprocessing import FeatureSpec
from .unused import refuse_unused


def check_runtime(runtime: Runtime, specs: Iterable[FeatureSpec], allowed: bool) -> None:
    """A run is judged once, by the features that it starts with: `compare` then leaves some out."""

    def check() -> None:
        if any(spec.kind in ("neural", "embedding") for spec in specs):
            return
        for name in ("device", "batch_tokens"):
            if getattr(runtime, name) is not None:
                cause = f"{flag_of(name)} needs a feature from --neural or --embedding"
                refuse_unused(cause, allowed)

    runtime.run.once(check_runtime, check)
