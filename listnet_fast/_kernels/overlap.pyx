# distutils: sources = src_c/walk.c src_c/chrf.c src_c/consensus.c
"""N-gram overlap: chrF against references, and consensus within lists."""

from .checked cimport *

import numpy as np


cdef extern from "chrf.h" nogil:
    enum: LF_CHRF_ORDER, LF_CHRF_WORD_ORDER

    int lf_chrf_statistics(lf_groups hyps, lf_groups refs, int plus, float *stats)


cdef extern from "consensus.h" nogil:
    ctypedef enum lf_utility:
        LF_BY_BLEU, LF_BY_CHRF

    int64_t lf_consensus_width(lf_utility utility)
    int lf_aggregate_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *stats)
    int lf_pairwise_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *values)

UTILITIES = {"bleu": LF_BY_BLEU, "chrf": LF_BY_CHRF}


def chrf_statistics(hyps, refs, bint plus):
    cdef lf_groups left = as_groups(hyps, len(hyps)), right = as_groups(refs, len(hyps))
    stats = np.empty((3 * (LF_CHRF_ORDER + plus * LF_CHRF_WORD_ORDER), left.texts.count), np.float32)
    cdef float *out = as_floats(stats, stats.size)
    cdef int failed
    with nogil:
        failed = lf_chrf_statistics(left, right, plus, out)
    if failed:
        raise MemoryError
    return stats


cdef _consensus(hyps, lf_utility utility, weights, bint pairwise):
    cdef lf_groups lists = as_groups(hyps, len(hyps))
    cdef int64_t rows = len(weights), count = lists.texts.count
    if weights.shape != (rows, count) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("expected rows of one finite weight, 0 or more, per hypothesis")
    cdef const double *shares = as_doubles(weights, rows * count)
    result = np.empty([rows, count] if pairwise else [rows, lf_consensus_width(utility), count])
    cdef double *out = as_doubles(result, result.size)
    cdef int failed
    with nogil:
        if pairwise:
            failed = lf_pairwise_consensus(lists, utility, shares, rows, out)
        else:
            failed = lf_aggregate_consensus(lists, utility, shares, rows, out)
    if failed:
        raise MemoryError
    return result


def aggregate_statistics(hyps, str utility, weights):
    return _consensus(hyps, UTILITIES[utility], weights, False)


def pairwise_values(hyps, str utility, weights):
    return _consensus(hyps, UTILITIES[utility], weights, True)
