"""Metric values from statistics."""

from .checked cimport *

import numpy as np

BLEU = LF_BLEU
BLEU_PLUS_ONE = LF_BLEU_PLUS_ONE
BLEU_MOSES = LF_BLEU_MOSES
MEAN = LF_MEAN
CHRF = LF_CHRF
ERROR_RATE = LF_ERROR_RATE


def values(int formula, stats):
    cdef int64_t width, count, j, k
    width, count = stats.shape
    if width > LF_MAX_STATISTICS:
        raise ValueError(f"a metric has at most {LF_MAX_STATISTICS} statistics")
    cdef bint single = stats.itemsize == 4
    cdef const float *narrow = as_floats(stats, width * count) if single else NULL
    cdef const double *wide = NULL if single else as_doubles(stats, width * count)
    result = np.empty(count)
    cdef double *out = as_doubles(result, count)
    cdef double row[LF_MAX_STATISTICS]
    with nogil:
        for k in range(LF_MAX_STATISTICS):
            row[k] = 0
        for j in range(count):
            for k in range(width):
                row[k] = narrow[k * count + j] if single else wide[k * count + j]
            out[j] = lf_value(<lf_formula>formula, row, width)
    return result
