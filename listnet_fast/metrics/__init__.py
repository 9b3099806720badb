"""Metrics by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._support.registry import Registry

if TYPE_CHECKING:
    from .base import Metric

METRICS: Registry[type[Metric]] = Registry(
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
