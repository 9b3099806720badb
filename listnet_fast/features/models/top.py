"""Which hypotheses of a list are its best K, before any rescoring."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._support.arrays import Doubles, Ints
from ...errors import InputError
from ...formats.base import Source
from ...formats.batch import Batch, Request
from ...formats.schema import Schema


def ranking_of(sources: Sequence[Source]) -> str:
    """One of `RANKINGS`: by the decoder's total where the lists have one, else by their order."""
    if not all(source.has_total for source in sources):
        return "order"
    if next(sources[0].batches(Request(total=True))).counts().no_total:
        return "order"
    return "highest-total" if sources[0].schema.total_sign > 0 else "lowest-total"


def costs_of(batch: Batch, schema: Schema, ranking: str | None, label: str) -> Doubles:
    """A number for each row that is lower for a better one."""
    if schema.pooled:
        raise InputError(f"--top of {label} needs one ranking, which pooled files do not have")
    if ranking in (None, "order"):
        return np.zeros(len(batch.dense))
    if not batch.has_total or batch.counts().no_total:
        raise InputError(f"{label} finds the best hypotheses by their total, which these lack")
    totals = batch.dense[:, -1]
    return totals.copy() if ranking == "lowest-total" else -totals


def best_texts(text_of: Ints, costs: Doubles, count: int) -> Ints:
    """The numbers of a list's best `count` distinct texts, from the text and cost of each row."""
    ranked = text_of[np.argsort(costs, kind="stable")]
    _, firsts = np.unique(ranked, return_index=True)
    return np.sort(ranked[np.sort(firsts)[:count]])
