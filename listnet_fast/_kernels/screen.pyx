"""From parsed rows to a shard's columns or a model's scores, without the unusable rows."""

from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, fabs

from .checked cimport *
from .vector cimport LANES

import numpy as np

# A filler such as -1e9 stands for "no score". It is this far from the other values of its list...
cdef double FILLER_DISTANCE = 1e7
# ...and that is at least this many times their own spread.
cdef double FILLER_RATIO = 1e4


cdef void find_centres(const double *x, int64_t width, int64_t n, double *centre, double *low, double *high) noexcept nogil:
    """Each column's value of least magnitude: subtracting it removes a large offset and loses nothing."""
    cdef int64_t j, f
    cdef double v
    for f in range(width):
        centre[f] = low[f] = high[f] = x[f]
    for j in range(1, n):
        for f in range(width):
            v = x[j * width + f]
            centre[f] = v if fabs(v) < fabs(centre[f]) else centre[f]
            low[f] = v if v < low[f] else low[f]
            high[f] = v if v > high[f] else high[f]


cdef void reject_extremes(const double *x, int64_t width, int64_t n, double centre, uint8_t *usable) noexcept nogil:
    cdef int64_t j
    cdef double distance, spread = 0, limit = FLT_MAX / 2
    for j in range(n):
        distance = fabs(x[j * width] - centre)
        if distance < FILLER_DISTANCE:
            spread = max(spread, distance)
    if spread > 0 or centre != 0:
        limit = min(limit, max(FILLER_DISTANCE, FILLER_RATIO * (spread if spread > 0 else fabs(centre))))
    for j in range(n):
        if not fabs(x[j * width] - centre) < limit:
            usable[j] = False


def screen(dense, bounds, usable):
    cdef int64_t count, width, lists = len(bounds) - 1, i, f, j, n
    count, width = dense.shape
    cdef const double *x = as_doubles(dense, count * width)
    cdef const int64_t *start = as_offsets(bounds, lists, count)
    cdef uint8_t *fine = as_bytes(usable, count)
    centres, extremes = np.zeros((lists, width)), np.empty((4, width))
    cdef double *centre = as_doubles(centres, 0)
    cdef double *low = as_doubles(extremes, 0)
    cdef double *high = low + width
    cdef double *list_low = low + 2 * width
    cdef double *list_high = low + 3 * width
    cdef const double *first
    cdef bint whole
    with nogil:
        for f in range(width):
            low[f], high[f] = INFINITY, -INFINITY
        for i in range(lists):
            first, n, whole = x + start[i] * width, start[i + 1] - start[i], True
            if n == 0:
                continue
            find_centres(first, width, n, centre + i * width, list_low, list_high)
            for f in range(width):
                if not list_high[f] - list_low[f] < FILLER_DISTANCE:
                    reject_extremes(first + f, width, n, centre[i * width + f], fine + start[i])
                    whole = False
            for f in range(width):
                if whole:
                    low[f], high[f] = min(low[f], list_low[f]), max(high[f], list_high[f])
                    continue
                for j in range(n):
                    if fine[start[i] + j]:
                        low[f], high[f] = min(low[f], first[j * width + f]), max(high[f], first[j * width + f])
    return centres, extremes[0], extremes[1]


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


def dense_scores(dense, weights):
    cdef int64_t count, width, j, f
    count, width = dense.shape
    cdef const double *x = as_doubles(dense, count * width)
    cdef const double *w = as_doubles(weights, width)
    scores = np.empty(count)
    cdef double *out = as_doubles(scores, count)
    cdef double total
    with nogil:
        for j in range(count):
            total = 0
            for f in range(width):
                total += w[f] * x[j * width + f]
            out[j] = total
    return scores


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
