# distutils: sources = src_c/bleu.c
"""BLEU statistics."""

from .checked cimport *

import numpy as np


cdef extern from "bleu.h" nogil:
    enum: LF_BLEU_WIDTH

    ctypedef enum lf_reference_length:
        LF_CLOSEST, LF_SHORTEST, LF_AVERAGE

    int lf_bleu_statistics(lf_groups hyps, lf_groups refs, lf_reference_length rule, int reuse, float *stats)

REFERENCE_LENGTHS = {"closest": LF_CLOSEST, "shortest": LF_SHORTEST, "average": LF_AVERAGE}


def statistics(hyps, refs, str reference_length="closest", bint reuse=True):
    cdef lf_reference_length rule = REFERENCE_LENGTHS[reference_length]
    cdef lf_groups left = as_groups(hyps, len(hyps)), right = as_groups(refs, len(hyps))
    stats = np.empty((LF_BLEU_WIDTH, left.texts.count), np.float32)
    cdef float *out = as_floats(stats, stats.size)
    cdef int failed
    with nogil:
        failed = lf_bleu_statistics(left, right, rule, reuse, out)
    if failed:
        raise MemoryError
    return stats
