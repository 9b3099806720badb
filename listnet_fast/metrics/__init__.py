"""Metrics by name. Each module is imported on first use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from .base import Metric

METRICS = {
    "bleu": "bleu.Bleu",
    "bleu-moses": "bleu.MosesBleu",
    "chrf": "chrf.Chrf",
    "chrf++": "chrf.ChrfPlusPlus",
    "ter": "error_rates.Ter",
    "wer": "error_rates.Wer",
    "cer": "error_rates.Cer",
    "gain": "targets.Gain",
    "cost": "targets.Cost",
}


def metric_class(name: str) -> type[Metric]:
    if name not in METRICS:
        raise InputError(f'there is no metric "{name}"; choose from {", ".join(METRICS)}')
    module, member = METRICS[name].split(".")
    found: type[Metric] = getattr(import_module(f"{__name__}.{module}"), member)
    return found
