"""How much texts resemble each other, by the rare words and bigrams that they share."""

from libc.math cimport log
from libc.stdlib cimport free
from libc.string cimport memset

from .checked cimport *
from .names cimport lf_buffer

import numpy as np


cdef extern from "symbols.h" nogil:
    ctypedef struct lf_numbering:
        void *slots
        int32_t count

    ctypedef enum lf_unit:
        LF_WORDS

    int lf_numbering_reserve(lf_numbering *table, int64_t more)
    int32_t lf_number_of(lf_numbering *table, int32_t context, uint64_t value)
    int64_t lf_symbols(lf_numbering *table, lf_texts words, int64_t index, lf_unit unit, lf_buffer *out)
    uint64_t lf_hash(const uint8_t *p, int64_t n, uint64_t seed)


def terms_of(words):
    cdef lf_texts texts = as_texts(words)
    cdef int64_t size = texts.offsets[texts.count] - texts.offsets[0], used = 0, i, j, n = 0
    offsets, found = np.zeros(texts.count + 1, np.int64), np.empty(size, np.int32)
    cdef int64_t *end = as_ints(offsets, 0)
    cdef int32_t *terms = as_codes(found, 0)  # a word takes two bytes or more, and gives two terms
    cdef const int32_t *word
    cdef lf_numbering table
    cdef lf_buffer symbols = lf_buffer(NULL, 0)
    memset(&table, 0, sizeof(table))
    with nogil:
        for i in range(texts.count):
            n = lf_symbols(&table, texts, i, LF_WORDS, &symbols)
            if n < 0 or used + 2 * n > size or lf_numbering_reserve(&table, n):
                n = -1
                break
            word = <const int32_t *>symbols.data
            for j in range(n):
                terms[used] = word[j]
                # The numbers of words and of pairs differ, since no word is numbered by such a value.
                terms[used + 1] = lf_number_of(&table, word[j - 1], ~<uint64_t>word[j]) if j else 0
                used += 2
            end[i + 1] = used
        free(table.slots)
        free(symbols.data)
    if n < 0:
        raise MemoryError
    return offsets, found[:used], table.count + 1


def resemblances(terms, int64_t references, pairs):
    offsets, numbers, vocabulary = terms
    cdef int64_t count = len(offsets) - 1, size = vocabulary, rows, width, i, j, k, other
    rows, width = pairs.shape
    if not 0 <= references <= count or rows != count - references:
        raise ValueError("expected a row of references for each text after them")
    cdef const int64_t *start = as_offsets(offsets, count, len(numbers))
    cdef const int32_t *term = as_code_indices(numbers, len(numbers), size)
    cdef const int64_t *partner = as_indices(pairs, rows * width, references)
    result, rarity, mass = np.zeros((rows, width)), np.zeros(size), np.zeros(references)
    marks, counted = np.full(size, -1, np.int64), np.empty(len(numbers))
    cdef double *out = as_doubles(result, 0)
    cdef double *idf = as_doubles(rarity, 0)
    cdef double *total = as_doubles(mass, 0)
    cdef double *weight = as_doubles(counted, 0)  # of a term where it first stands in a reference
    cdef int64_t *seen_in = as_ints(marks, 0)
    cdef double hyp_mass, shared
    with nogil:
        for i in range(references):
            for k in range(start[i], start[i + 1]):
                weight[k] = seen_in[term[k]] != i
                idf[term[k]] += weight[k]
                seen_in[term[k]] = i
        for k in range(size):
            idf[k] = log((references + 1.0) / max(idf[k], 1)) if k else 0
        for i in range(references):
            for k in range(start[i], start[i + 1]):
                weight[k] *= idf[term[k]]
                total[i] += weight[k]
        for i in range(references, count):
            hyp_mass = 0
            for k in range(start[i], start[i + 1]):
                hyp_mass += idf[term[k]] if seen_in[term[k]] != i else 0
                seen_in[term[k]] = i
            for j in range(width):
                other, shared = partner[(i - references) * width + j], 0
                for k in range(start[other], start[other + 1]):
                    shared += weight[k] * (seen_in[term[k]] == i)
                out[(i - references) * width + j] = 2 * shared / (hyp_mass + total[other]) if shared else 0
    return result


def hashes(texts):
    cdef lf_texts view = as_texts(texts)
    result = np.empty(view.count, np.int64)
    cdef int64_t *out = as_ints(result, 0)
    cdef int64_t i
    for i in range(view.count):
        out[i] = <int64_t>lf_hash(view.data + view.offsets[i], view.offsets[i + 1] - view.offsets[i], 0)
    return result
