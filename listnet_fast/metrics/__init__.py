"""Metrics by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from .._support.registry import Registry

if TYPE_CHECKING:
    from .base import Metric


class _Metrics(Registry["type[Metric]"]):
    """It lists the single metrics, and also finds those that interpolate them, as "ter+bleu"."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or self._interpolation(name) is not None

    def __getitem__(self, name: str) -> type[Metric]:
        return self._interpolation(name) or super().__getitem__(name)

    def _interpolation(self, name: object) -> type[Metric] | None:
        if not isinstance(name, str) or super().__contains__(name):
            return None
        from .interpolated import Interpolation

        return cast("type[Metric] | None", Interpolation.parse(name, self))


METRICS = _Metrics(
    "metric",
    __name__,
    {
        "bleu": "bleu.Bleu",
        "bleu-moses": "bleu.MosesBleu",
        "chrf": "chrf.Chrf",
        "chrf++": "chrf.ChrfPlusPlus",
        "ter": "error_rates.Ter",
        "wer": "error_rates.Wer",
        "cer": "error_rates.Cer",
        "gain": "targets.Gain",
        "cost": "targets.Cost",
    },
)
