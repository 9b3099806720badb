"""Check 6: held out means unseen. Lists of one sentence stay on one side of every split.

A list has two fingerprints: one of its references and one of its source, or 0 for none.
"""

from __future__ import annotations

import numpy as np

from .._kernels.resemblance import hashes
from .._support.arrays import Flags, Ints
from .._support.texts import TextLists
from .._support.tokenizers import Tokenizer
from ..formats.batch import Batch

_BITS = 48  # enough that millions of sentences do not meet by chance
_TELLING = 16  # bytes. A shorter reference, such as "yes" or "42", is that of many questions
_ENOUGH_SHARED = 10  # lists


def _hashed(texts: TextLists) -> tuple[Ints, Ints]:
    """A hash of each list's words, in any order of its texts; and their size."""
    words = Tokenizer("none")(texts.texts)
    sums = np.append(0, hashes(words).cumsum())
    return np.diff(sums[texts.bounds]), np.diff(words.offsets[texts.bounds])


def fingerprints(batch: Batch) -> Ints:
    """The (lists, 2) fingerprints. The first hypothesis completes references that tell little."""
    found, telling = np.zeros((len(batch), 2), np.int64), np.zeros(len(batch), np.bool_)
    if batch.references is not None:
        found[:, 0], sizes = _hashed(batch.references)
        telling = sizes >= _TELLING
    if batch.sources is not None:
        found[:, 1], sizes = _hashed(batch.sources)
        found[sizes == 0, 1] = 0
    if not telling.all() and len(batch.texts):
        first, sizes = _hashed(
            TextLists.singletons(batch.texts.texts.take(batch.texts.bounds[:-1]))
        )
        found[~telling, 0] += 3 * first[~telling]
        # Where neither says which sentence it is, the list is taken to be like no other.
        found[~telling & ((sizes < _TELLING) | (found[:, 1] != 0)), 0] = 0
    return found & ((1 << _BITS) - 1)


def sentence_groups(prints: Ints) -> Ints:
    """For each list, the earliest one that it is linked to by shared fingerprints."""
    groups, keys = np.arange(len(prints)), prints.ravel()
    known = np.flatnonzero(keys)
    distinct, key_of = np.unique(keys[known], return_inverse=True)
    while len(distinct) < len(known):
        earliest = np.full(len(distinct), len(prints))
        np.minimum.at(earliest, key_of, groups[known // 2])
        linked = groups.copy()
        np.minimum.at(linked, known // 2, earliest[key_of])
        if np.array_equal(linked, groups):
            break
        groups = linked[linked]
    return groups


def fold_numbers(groups: Ints, folds: int) -> Ints:
    """Blocks of neighbouring lists of about equal size, none of which divides a group."""
    sizes = np.bincount(groups)
    return ((np.cumsum(sizes) - sizes) * folds // len(groups))[groups]


def were_tuned_on(prints: Ints, tuned_on: Ints) -> Flags:
    """Which lists share a fingerprint with the tuning set; `tuned_on` is in rising order.

    If all that have a fingerprint do, this is the tuning set, and so are the lists without one.
    """
    if not len(tuned_on):
        return np.zeros(len(prints), np.bool_)
    nearest = tuned_on[np.searchsorted(tuned_on, prints).clip(max=len(tuned_on) - 1)]
    shared: Flags = ((nearest == prints) & (prints != 0)).any(axis=1)
    if shared.sum() >= min(_ENOUGH_SHARED, len(prints) / 2) and not prints[~shared].any():
        shared[:] = True
    return shared
