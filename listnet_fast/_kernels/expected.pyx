"""Passes over one shard for the expectation of a metric under a linear model."""

from .block cimport Block, Rows, add_weighted_sums, list_scores
from .checked cimport *
from .vector cimport on_grid

import numpy as np


def expected_stats(shard, weights, bint sentence=False):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef const float *table = rows.gain if sentence else rows.stats
    cdef int64_t depth = 1 if sentence else rows.statistics, i, k, n
    sums = np.zeros(depth)
    raw, scores, means = block.raw_weights(weights), block.scratch(rows.longest), block.scratch(depth)
    cdef const float *w = as_floats(raw, 0)
    cdef float *p = as_floats(scores, 0)
    cdef float *mean = as_floats(means, 0)
    cdef double *out = as_doubles(sums, 0)
    with nogil:
        for i in range(rows.lists):
            n = list_scores(rows, i, w, p)
            rows.simd.softmax(p, n)
            rows.simd.weighted_sums(table + rows.start[i], rows.stride, depth, n, p, mean)
            for k in range(depth):
                out[k] += on_grid(mean[k], rows.unit)
    return sums


def expected_gradient(shard, weights, slopes, bint sentence=False):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef const float *table = rows.gain if sentence else rows.stats
    cdef int64_t depth = 1 if sentence else rows.statistics, i, j, n
    sums, narrow = np.zeros(rows.features), np.ascontiguousarray(slopes, np.float32)
    raw, means = block.raw_weights(weights), block.scratch(rows.width)
    scores, values = block.scratch(rows.longest), block.scratch(rows.longest)
    cdef const float *w = as_floats(raw, 0)
    cdef const float *slope = as_floats(narrow, depth)
    cdef float *p = as_floats(scores, 0)
    cdef float *value = as_floats(values, 0)
    cdef float *mean = as_floats(means, 0)
    cdef double *out = as_doubles(sums, 0)
    cdef float centre
    with nogil:
        for i in range(rows.lists):
            # With v = slopes . statistics, the gradient of E[v] is the sum of p (v - E[v]) x.
            n = list_scores(rows, i, w, p)
            rows.simd.softmax(p, n)
            rows.simd.scores(table + rows.start[i], rows.stride, depth, n, slope, False, value)
            rows.simd.weighted_sums(value, 0, 1, n, p, mean)
            centre = mean[0]
            for j in range(n):
                p[j] *= value[j] - centre
            add_weighted_sums(rows, i, p, mean, out)
    return sums
