# distutils: sources = src_c/edits.c src_c/ter.c src_c/ter_moses.c
"""WER, CER and TER statistics."""

from .checked cimport *

import numpy as np


cdef extern from "edits.h" nogil:
    enum: LF_EDITS_WIDTH

    ctypedef enum lf_error_rate:
        LF_WER, LF_CER, LF_TER, LF_MOSES_TER

    int lf_edit_statistics(lf_groups hyps, lf_groups refs, lf_error_rate rate, float *stats)

RATES = {"wer": LF_WER, "cer": LF_CER, "ter": LF_TER, "ter-moses": LF_MOSES_TER}


def statistics(hyps, refs, str name):
    cdef lf_error_rate rate = RATES[name]
    cdef lf_groups left = as_groups(hyps, len(hyps)), right = as_groups(refs, len(hyps))
    stats = np.empty((LF_EDITS_WIDTH, left.texts.count), np.float32)
    cdef float *out = as_floats(stats, stats.size)
    cdef int failed
    with nogil:
        failed = lf_edit_statistics(left, right, rate, out)
    if failed:
        raise MemoryError
    return stats
