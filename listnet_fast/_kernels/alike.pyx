"""Rows of one list that are the same: the rule for repeats, for lists that are not parsed."""

from libc.stdlib cimport free, malloc
from libc.string cimport memcmp

from .checked cimport *

import numpy as np


cdef extern from "common.h" nogil:
    uint64_t lf_hash(const uint8_t *p, int64_t n, uint64_t seed)
    int64_t lf_table_size(int64_t n)

cdef enum:
    LONG_ENOUGH = 9  # lf_hash reads past the end of anything shorter


ctypedef struct Items:
    # Item j is data[offsets[j] .. offsets[j + 1]) or, without offsets, `size` bytes at j * stride.
    const uint8_t *data
    const int64_t *offsets
    int64_t size, stride


cdef inline const uint8_t *item(const Items *items, int64_t j, int64_t *size) noexcept nogil:
    size[0] = items.offsets[j + 1] - items.offsets[j] if items.offsets else items.size
    return items.data + (items.offsets[j] if items.offsets else j * items.stride)


cdef inline uint64_t item_hash(const Items *items, int64_t j, uint64_t seed) noexcept nogil:
    cdef int64_t size, k
    cdef const uint8_t *p = item(items, j, &size)
    if size >= LONG_ENOUGH:
        return lf_hash(p, size, seed)
    for k in range(size):
        seed = lf_mix(seed, p[k])
    return seed


cdef inline bint same_item(const Items *items, int64_t j, int64_t k) noexcept nogil:
    cdef int64_t size, other_size
    cdef const uint8_t *p = item(items, j, &size)
    cdef const uint8_t *other = item(items, k, &other_size)
    return size == other_size and not memcmp(p, other, size)


cdef tuple number_items(const Items *items, const int64_t *kinds, int64_t count, bounds):
    cdef int64_t lists = len(bounds) - 1, longest = 0, distinct = 0, i, j, slot, size
    cdef const int64_t *start = as_offsets(bounds, lists, count)
    if start[0] != 0 or start[lists] != count:
        raise ValueError("every item must belong to a list")
    for i in range(lists):
        longest = max(longest, start[i + 1] - start[i])
    result = np.empty(2 * count + lists + 1, np.int64)
    cdef int64_t *number = as_ints(result, 0)
    cdef int64_t *first = number + count
    cdef int64_t *bound = first + count
    cdef int64_t *seen = <int64_t *>malloc(lf_table_size(2 * longest) * sizeof(int64_t))
    if seen == NULL:
        raise MemoryError
    with nogil:
        bound[0] = 0
        for i in range(lists):
            size = lf_table_size(2 * (start[i + 1] - start[i]))
            for slot in range(size):
                seen[slot] = -1
            for j in range(start[i], start[i + 1]):
                slot = item_hash(items, j, kinds[j] if kinds else 0) & (size - 1)
                while seen[slot] >= 0 and not (same_item(items, j, seen[slot]) and (not kinds or kinds[j] == kinds[seen[slot]])):
                    slot = (slot + 1) & (size - 1)
                if seen[slot] < 0:
                    seen[slot], number[j], first[distinct] = j, distinct, j
                    distinct += 1
                number[j] = number[seen[slot]]
            bound[i + 1] = distinct
    free(seen)
    return result[:count], result[count : count + distinct], result[2 * count :]


def distinct_texts(texts, bounds):
    cdef lf_texts view = as_texts(texts)
    cdef Items items = Items(view.data, view.offsets, 0, 0)
    return number_items(&items, NULL, view.count, bounds)


def distinct_rows(table, bounds, kinds=None, width=None):
    cdef int64_t count = len(table)
    data = table.reshape(-1).view(np.uint8)
    cdef int64_t stride = len(data) // max(count, 1)
    cdef int64_t size = stride if width is None else max(0, min(stride, width * table.itemsize))
    cdef Items items = Items(as_bytes(data, len(data)), NULL, size, stride)
    return number_items(&items, NULL if kinds is None else as_ints(kinds, count), count, bounds)
