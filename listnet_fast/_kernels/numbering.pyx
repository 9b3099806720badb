"""A table that numbers 64-bit keys, and the keys of texts."""

from libc.stdlib cimport free

from .checked cimport *

import numpy as np


cdef extern from "common.h" nogil:
    uint64_t lf_hash(const uint8_t *p, int64_t n, uint64_t seed)


cdef class Numbering:
    def __cinit__(self):
        if lf_numbering_reserve(&self.table, 1):
            raise MemoryError

    def __dealloc__(self):
        free(self.table.slots)

    def __len__(self):
        return self.table.count

    def add(self, keys):
        cdef int64_t count = len(keys), i
        cdef const int64_t *key = as_ints(keys, count)
        numbers = np.empty(count, np.int32)
        cdef int32_t *out = as_codes(numbers, count)
        if lf_numbering_reserve(&self.table, count):
            raise MemoryError
        with nogil:
            for i in range(count):
                out[i] = lf_number_of(&self.table, 0, key[i])
        return numbers

    def find(self, keys):
        cdef int64_t count = len(keys), i
        cdef const int64_t *key = as_ints(keys, count)
        numbers = np.empty(count, np.int32)
        cdef int32_t *out = as_codes(numbers, count)
        with nogil:
            for i in range(count):
                out[i] = find_number(&self.table, key[i])
        return numbers

    def keys(self):
        keys = np.empty(self.table.count, np.int64)
        cdef int64_t *out = as_ints(keys, self.table.count)
        cdef int64_t i
        for i in range(self.table.size):
            if self.table.slots[i].number:
                out[self.table.slots[i].number - 1] = self.table.slots[i].value
        return keys


def text_hashes(texts):
    cdef lf_texts view = as_texts(texts)
    hashes = np.empty(view.count, np.int64)
    cdef int64_t *out = as_ints(hashes, view.count)
    cdef int64_t i
    with nogil:
        for i in range(view.count):
            out[i] = lf_hash(view.data + view.offsets[i], view.offsets[i + 1] - view.offsets[i], 0)
    return hashes
