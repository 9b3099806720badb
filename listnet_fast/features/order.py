"""The order of a list, which is the only score that many lists have."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Doubles
from ..formats.batch import Batch
from .base import Context, Feature


class Order(Feature):
    """1 for a list's first hypothesis and otherwise 0; and -ln(rank). A repeat takes no rank."""

    width = 2

    def compute(self, batch: Batch, context: Context) -> Doubles:
        places = np.arange(len(batch.dense)) - np.repeat(batch.bounds[:-1], np.diff(batch.bounds))
        return np.column_stack([places == 0, 0.0 - np.log1p(places)])
