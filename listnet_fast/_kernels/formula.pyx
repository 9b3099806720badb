"""Metric values from statistics."""

from .checked cimport *

from collections import namedtuple

import numpy as np

Term = namedtuple("Term", "kind start width weight offset beta", defaults=(0, 0, 1.0, 0.0, 1.0), module=__name__)

MAX_STATISTICS = LF_MAX_STATISTICS
BLEU = (Term(LF_BLEU),)
BLEU_PLUS_ONE = (Term(LF_BLEU_PLUS_ONE),)
BLEU_MOSES = (Term(LF_BLEU_MOSES),)
MEAN = (Term(LF_MEAN),)
CHRF = (Term(LF_CHRF),)
ERROR_RATE = (Term(LF_ERROR_RATE),)


def f_measure_of(double beta):
    return (Term(F_MEASURE_KIND, beta=beta),)


def values(terms, stats):
    cdef int64_t width, count, j, k
    width, count = stats.shape
    cdef Formula formula = as_formula(terms, width)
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
            out[j] = formula_value(&formula, row)
    return result
