"""TER and WER as Moses counts them, where that differs from the metrics of `train`."""

from __future__ import annotations

import numpy as np

from .._kernels import edits
from .._support.arrays import Floats
from .._support.texts import TextLists
from ..metrics.error_rates import ErrorRate


class MosesTer(ErrorRate):
    """Case counts, and the search for shifts is that of src_c/ter_moses.c."""

    name = "ter-moses"
    label = "TER"


class MosesWer(ErrorRate):
    """The edits and the length are those of one reference.

    Moses ranks the references by 1 - edits / length, cut to a whole number. So the first one is
    taken unless another is matched exactly, or the first needs twice its length in edits.
    """

    name = "wer"
    label = "WER"

    def statistics(self, hyps: TextLists, refs: TextLists) -> Floats:
        count = len(refs.texts) // len(refs)  # every list has as many
        singles = (
            TextLists.singletons(refs.texts.take(refs.bounds[:-1] + k)) for k in range(count)
        )
        stats = np.stack([edits.statistics(hyps, one, self.name)[: self.width] for one in singles])
        errors, lengths = stats[:, 0], stats[:, 2]
        ranks = np.trunc(1 - np.where(lengths > 0, errors / np.maximum(lengths, 1), 0))
        chosen: Floats = np.take_along_axis(stats, ranks.argmax(axis=0)[None, None], axis=0)[0]
        chosen[1] = chosen[2]  # Moses keeps no hypothesis length, so that parts no duplicates
        return chosen
