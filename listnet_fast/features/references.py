"""What the hit rates in tuners/hit_rates.py need to know about the references."""

from __future__ import annotations

import numpy as np

from .._kernels import terms
from .._kernels.names import Names
from .._support.arrays import distinct, offsets_of
from .._support.texts import Texts
from ..formats.batch import Batch
from . import PREFIXES
from .base import Context, Feature, SparseRows

COUNTED = ("words", "bigrams", "chars")  # the kinds of term that get hit rates
IN_REFERENCE = PREFIXES["hit-rates"]  # stands before the name of a term


def marked_terms(names: Texts) -> Texts:
    """The terms that the marks among these names stand for."""
    marks = np.flatnonzero(names.start_with(IN_REFERENCE))
    starts, stops = names.offsets[marks] + len(IN_REFERENCE), names.offsets[marks + 1]
    return Texts.spans(names.data, starts, stops)


class ReferenceTerms(Feature):
    """Marks on each list's first row the terms of its references.

    The marks travel with the lists as sparse features, and never get a weight.
    """

    width = 0

    def compute(self, batch: Batch, context: Context) -> SparseRows | None:
        if batch.references is None:
            return None
        words, names = context.tokenizer.groups(batch.references), Names()
        kinds = [kind for kind in COUNTED if kind in context.kinds]
        found = [terms.count(words, kind, names, varying=False) for kind in kinds]
        lists, size = np.arange(len(batch)), len(names)
        pairs = np.concatenate(
            [size * np.repeat(lists, np.diff(ends[words.bounds])) + term for ends, term, _ in found]
        )
        owners, numbers = np.divmod(distinct(pairs), max(size, 1))
        reference_terms = (
            offsets_of(np.bincount(owners, minlength=len(batch) + 1)),  # the last is empty
            batch.names.add(Texts.of(IN_REFERENCE + name for name in names.texts()))[numbers],
            np.ones(len(numbers), np.float32),
        )
        of_row = np.full(len(batch.dense), len(batch))
        of_row[batch.bounds[:-1]] = lists
        return SparseRows(reference_terms, of_row)
