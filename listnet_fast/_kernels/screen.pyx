"""From parsed rows to a shard's columns or a model's scores, without the unusable rows."""

from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, fabs, isfinite

from .checked cimport *
from .vector cimport LANES

import numpy as np

# A generator's own score of this size is a filler, such as -1e9, that stands for "no score".
cdef double _FILLER = 1e8
# The difference of two values below this fits into single precision. Others count as infinite.
cdef double LARGEST = FLT_MAX / 4

FILLER = _FILLER


cdef void screen_column(double *x, int64_t width, int64_t n, uint8_t *usable) noexcept nogil:
    cdef int64_t j, finite = 0
    for j in range(n):
        finite += fabs(x[j * width]) < LARGEST
    for j in range(n):
        if not finite and n > 1:
            x[j * width] = 0
        elif not fabs(x[j * width]) < LARGEST:
            usable[j] = False


def usable_rows(dense, bounds, bint has_total, weighted=None):
    cdef int64_t count, width, lists = len(bounds) - 1, i, f, j, n
    count, width = dense.shape
    cdef double *x = as_doubles(dense, count * width)
    cdef const int64_t *start = as_offsets(bounds, lists, count)
    cdef const uint8_t *matters = NULL if weighted is None else as_bytes(weighted, width)
    result = np.empty(count, np.bool_)
    cdef uint8_t *usable = as_bytes(result, count)
    with nogil:
        for j in range(count):
            usable[j] = not (has_total and width and _FILLER <= fabs(x[(j + 1) * width - 1]) < INFINITY)
        for i in range(lists):
            n = start[i + 1] - start[i]
            if all_below(x + start[i] * width, n * width, LARGEST):
                continue
            for f in range(width):
                if matters == NULL or matters[f]:
                    screen_column(x + start[i] * width + f, width, n, usable + start[i])
    return result


cdef inline bint all_below(const double *x, int64_t n, double limit) noexcept nogil:
    cdef int64_t j, k
    cdef double sizes[8]
    for k in range(8):
        sizes[k] = 0
    for j in range(0, n - 7, 8):
        for k in range(8):
            sizes[k] += fabs(x[j + k])
    for j in range(n - n % 8, n):
        sizes[0] += fabs(x[j])
    return sizes[0] + sizes[1] + sizes[2] + sizes[3] + sizes[4] + sizes[5] + sizes[6] + sizes[7] < limit


def centres(dense, bounds, usable):
    cdef int64_t count, width, lists = len(bounds) - 1, i, f, j
    count, width = dense.shape
    cdef const double *x = as_doubles(dense, count * width)
    cdef const int64_t *start = as_offsets(bounds, lists, count)
    cdef const uint8_t *fine = as_bytes(usable, count)
    least, lowest, highest = np.full((lists, width), INFINITY), np.full(width, INFINITY), np.full(width, -INFINITY)
    cdef double *centre = as_doubles(least, 0)
    cdef double *low = as_doubles(lowest, 0)
    cdef double *high = as_doubles(highest, 0)
    cdef double v
    with nogil:
        for i in range(lists):
            for j in range(start[i], start[i + 1]):
                if fine[j]:
                    for f in range(width):
                        v = x[j * width + f]
                        centre[f] = v if fabs(v) < fabs(centre[f]) else centre[f]
                        low[f] = v if v < low[f] else low[f]
                        high[f] = v if v > high[f] else high[f]
            centre += width
    return least, lowest, highest


def pack(dense, bounds, usable, centres, stats, gains, columns):
    cdef int64_t count, width, lists = len(bounds) - 1, depth, measured, i, f, j, k, kept = 0, before
    count, width = dense.shape
    depth, measured = stats.shape
    cdef const double *x = as_doubles(dense, count * width)
    cdef const int64_t *start = as_offsets(bounds, lists, count)
    cdef const uint8_t *fine = as_bytes(usable, count)
    cdef const double *centre = as_doubles(centres, lists * width)
    cdef const float *statistic = as_floats(stats, depth * measured)
    cdef const double *gain = as_doubles(gains, measured)
    cdef const int64_t *column = as_indices(columns, count, measured)
    rows, new_bounds = np.empty(count, np.int64), np.zeros(lists + 1, np.int64)
    cdef int64_t *row = as_ints(rows, 0)
    cdef int64_t *bound = as_ints(new_bounds, 0)
    for i in range(lists):
        if start[i] == start[i + 1]:
            raise ValueError("a list has no hypothesis")
        for j in range(start[i], start[i + 1]):
            row[kept] = j
            kept += fine[j] != 0
        if kept == bound[i]:  # nothing is usable: the first row stands for the list
            row[kept] = start[i]
            kept += 1
        bound[i + 1] = kept
    cdef int64_t stride = kept + LANES
    table = np.empty((width + depth + 1, stride), np.float32)
    table[:, kept:] = 0
    cdef float *out = as_floats(table, 0)
    cdef float *gain_out = out + (width + depth) * stride
    cdef double origin
    with nogil:
        for i in range(lists):
            for before in range(bound[i], bound[i + 1], 64):  # a few rows at a time stay in cache
                for f in range(width):
                    origin = centre[i * width + f]
                    for k in range(before, min(before + 64, bound[i + 1])):
                        out[f * stride + k] = x[row[k] * width + f] - origin
            if not fine[row[bound[i]]]:
                for f in range(width):
                    out[f * stride + bound[i]] = 0
            origin = -INFINITY
            for k in range(bound[i], bound[i + 1]):
                origin = max(origin, gain[column[row[k]]])
            for k in range(bound[i], bound[i + 1]):
                gain_out[k] = gain[column[row[k]]] - origin
        for f in range(depth):
            for k in range(kept):
                out[(width + f) * stride + k] = statistic[f * measured + column[row[k]]]
    return table[:width], table[width : width + depth], table[width + depth], new_bounds, rows[:kept]


def dense_scores(dense, weights, usable):
    cdef int64_t count, width, j, f
    count, width = dense.shape
    cdef const double *x = as_doubles(dense, count * width)
    cdef const double *w = as_doubles(weights, width)
    cdef const uint8_t *fine = as_bytes(usable, count)
    scores = np.empty(count)
    cdef double *out = as_doubles(scores, count)
    cdef double total
    with nogil:
        for j in range(count):
            total = 0
            for f in range(width):
                total += w[f] * x[j * width + f] if w[f] else 0
            out[j] = total if fine[j] and isfinite(total) else -INFINITY
    return scores


def add_sparse_scores(sparse, weights, scores):
    cdef int64_t count = len(scores), entries = len(sparse.indices), j, k
    cdef const int64_t *indptr = as_offsets(sparse.indptr, count, entries)
    cdef const int32_t *index = as_code_indices(sparse.indices, entries, len(weights))
    cdef const float *x = as_floats(sparse.values, entries)
    cdef const double *w = as_doubles(weights, len(weights))
    cdef double *out = as_doubles(scores, count)
    cdef double total
    with nogil:
        for j in range(count):
            total = 0
            for k in range(indptr[j], indptr[j + 1]):
                total += w[index[k]] * x[k] if w[index[k]] else 0
            out[j] = out[j] + total if isfinite(total) else -INFINITY


def first_highest(scores, bounds):
    cdef int64_t lists = len(bounds) - 1, i, j, top
    cdef const double *s = as_doubles(scores, len(scores))
    cdef const int64_t *start = as_offsets(bounds, lists, len(scores))
    best = np.empty(lists, np.int64)
    cdef int64_t *out = as_ints(best, lists)
    for i in range(lists):
        top = start[i]
        for j in range(top + 1, start[i + 1]):
            top = j if s[j] > s[top] else top
        out[i] = top
    return best
