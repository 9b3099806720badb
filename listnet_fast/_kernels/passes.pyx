"""Passes over one shard under a linear model."""

from .block cimport Block, Rows, add_weighted_sums, list_scores
from .checked cimport *
from .vector cimport LANES, TILE, on_grid

import numpy as np


def moments(shard, weights, float inverse_temperature=0, bint covariance=False):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t width = rows.width, i, n
    sums = np.zeros(1 + rows.features + covariance * width * width)
    raw, scores, means = block.raw_weights(weights), block.scratch(rows.longest), block.scratch(width)
    tiles = block.scratch(covariance * (2 * TILE + 1) * width)
    cdef const float *w = as_floats(raw, 0)
    cdef float *p = as_floats(scores, 0)
    cdef float *mean = as_floats(means, 0)
    cdef float *scratch = as_floats(tiles, 0)
    cdef double *out = as_doubles(sums, 0)
    with nogil:
        for i in range(rows.lists):
            n = list_scores(rows, i, w, p)
            if inverse_temperature != 0:
                rows.simd.scores(rows.gain + rows.start[i], 0, 1, n, &inverse_temperature, True, p)
            out[0] += on_grid(rows.simd.softmax(p, n), 1)
            add_weighted_sums(rows, i, p, mean, out + 1)
            if covariance:
                rows.simd.outer_sums(
                    rows.dense + rows.start[i], rows.stride, width, n, p, mean, rows.scale, scratch, out + 1 + rows.features
                )
    return sums


def best_rows(shard, weights=None):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef bint oracle = weights is None
    raw = block.scratch(0) if oracle else block.raw_weights(weights)
    scores, chosen = block.scratch(rows.longest), np.empty(rows.lists, np.int64)
    cdef const float *w = as_floats(raw, 0)
    cdef float *s = as_floats(scores, 0)
    cdef int64_t *out = as_ints(chosen, 0)
    cdef int64_t i
    with nogil:
        for i in range(rows.lists):
            if oracle:
                out[i] = rows.start[i] + rows.simd.argmax(rows.gain + rows.start[i], rows.stop[i] - rows.start[i])
            else:
                out[i] = rows.start[i] + rows.simd.argmax(s, list_scores(rows, i, w, s))
    return chosen


cdef double variance(const float *x, int64_t n) noexcept nogil:
    """Taken about the first value, so that a constant gives exactly 0."""
    cdef double total[4]
    cdef double square[4]
    cdef double d, origin = x[0]
    cdef int64_t j, k
    for k in range(4):
        total[k] = square[k] = 0
    for j in range(0, n - 3, 4):
        for k in range(4):
            d = x[j + k] - origin
            total[k] += d
            square[k] += d * d
    for j in range(n - n % 4, n):
        d = x[j] - origin
        total[0] += d
        square[0] += d * d
    d = (total[0] + total[1] + total[2] + total[3]) / n
    return max(0.0, (square[0] + square[1] + square[2] + square[3]) / n - d * d)


def variances(shard):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    result = np.empty((rows.width + 1, rows.lists))
    cdef double *out = as_doubles(result, 0)
    cdef const float *column
    cdef int64_t i, f
    with nogil:
        for f in range(rows.width + 1):
            column = rows.dense + f * rows.stride if f < rows.width else rows.gain
            for i in range(rows.lists):
                out[f * rows.lists + i] = variance(column + rows.start[i], rows.stop[i] - rows.start[i])
    return result


cdef inline int64_t extreme(const Rows *rows, const float *x, int64_t n, float sign, float *scratch) noexcept nogil:
    """The earliest place of the highest sign * x."""
    cdef int64_t j, best = 0
    cdef float top = sign * x[0], value
    if n > LANES // 2:
        rows.simd.scores(x, 0, 1, n, &sign, False, scratch)
        return rows.simd.argmax(scratch, n)
    for j in range(1, n):  # too few for a vector to pay
        value = sign * x[j]
        best += (j - best) * (value > top)
        top = max(top, value)
    return best


def single_feature_changes(shard, weights, slopes):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t depth = rows.statistics, i, rule, k, n, usual, chosen
    result, narrow = np.zeros((2 * rows.width, depth + 1)), np.ascontiguousarray(slopes, np.float64)
    raw, scores = block.raw_weights(weights), block.scratch(rows.longest)
    cdef const float *w = as_floats(raw, 0)
    cdef const double *slope = as_doubles(narrow, depth)
    cdef float *s = as_floats(scores, 0)
    cdef double *sums = as_doubles(result, 0)
    cdef double *out
    cdef const float *stats
    cdef double change, gain
    with nogil:
        for i in range(rows.lists):
            n = list_scores(rows, i, w, s)
            usual, stats = rows.simd.argmax(s, n), rows.stats + rows.start[i]
            for rule in range(2 * rows.width):
                chosen = extreme(rows, rows.dense + rule // 2 * rows.stride + rows.start[i], n, -1 if rule % 2 else 1, s)
                out, gain = sums + rule * (depth + 1), 0
                if chosen == usual:
                    continue
                for k in range(depth):
                    change = <double>stats[k * rows.stride + chosen] - stats[k * rows.stride + usual]
                    out[k] += on_grid(change, rows.unit)
                    gain += slope[k] * change
                out[depth] += on_grid(gain * gain, 1)
    return result
