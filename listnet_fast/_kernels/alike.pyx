"""Rows of one list that hold the same numbers."""

from libc.string cimport memcmp, memcpy

from .checked cimport *

import numpy as np


cdef inline uint64_t row_hash(const float *x, int64_t width) noexcept nogil:
    cdef uint64_t total = 0, pair
    cdef int64_t f
    for f in range(0, width - 1, 2):
        memcpy(&pair, x + f, 8)
        total += lf_mix(pair, f)
    if width % 2:
        pair = 0
        memcpy(&pair, x + width - 1, 4)
        total += lf_mix(pair, width)
    return total


def first_alike(table, starts, stops):
    cdef int64_t count, width, lists = len(starts), i, j, slot, size
    count, width = table.shape
    cdef const float *x = as_floats(table, count * width)
    cdef const int64_t *start = as_indices(starts, lists, count + 1)
    cdef const int64_t *stop = as_indices(stops, lists, count + 1)
    result, slots = np.arange(count), np.empty(4 * np.max(stops - starts, initial=1), np.int64)
    cdef int64_t *first = as_ints(result, 0)
    cdef int64_t *seen = as_ints(slots, 0)
    with nogil:
        for i in range(lists):
            size = 1
            while size < 2 * (stop[i] - start[i]):
                size *= 2
            for slot in range(size):
                seen[slot] = -1
            for j in range(start[i], stop[i]):
                slot = row_hash(x + j * width, width) & (size - 1)
                while seen[slot] >= 0 and memcmp(x + seen[slot] * width, x + j * width, 4 * width):
                    slot = (slot + 1) & (size - 1)
                if seen[slot] < 0:
                    seen[slot] = j
                first[j] = seen[slot]
    return result
