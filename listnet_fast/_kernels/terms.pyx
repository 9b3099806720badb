# distutils: sources = src_c/terms.c
"""Sparse word features."""

from libc.math cimport sqrtf
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .checked cimport *
from .names cimport LF_MAX_NAMES, LF_NAMES_FULL, Names, copy_of, lf_buffer, lf_names

import numpy as np

from ..errors import InputError


cdef extern from "terms.h" nogil:
    enum: LF_MAX_LEXICON_PAIRS, LF_MAX_LEXICON_ENTRIES, LF_LEXICON_TOO_LARGE

    ctypedef enum lf_term_kind:
        LF_UNIGRAMS, LF_BIGRAMS, LF_WORDS_AND_BIGRAMS, LF_SPELLING, LF_LEXICON

    ctypedef struct lf_term_rows:
        int64_t *indptr
        lf_buffer indices, values

    int lf_count_terms(lf_groups texts, lf_groups sources, lf_term_kind kind, int varying, lf_names *names, lf_term_rows *rows)

KINDS = {"words": LF_UNIGRAMS, "bigrams": LF_BIGRAMS, "words,bigrams": LF_WORDS_AND_BIGRAMS, "chars": LF_SPELLING, "lexicon": LF_LEXICON}


def count(words, str name, Names names not None, bint varying=True, sources=None):
    cdef lf_term_kind kind = KINDS[name]
    cdef lf_groups texts = as_groups(words, len(words))
    cdef lf_groups partners = as_groups(sources, len(words)) if kind == LF_LEXICON else texts
    indptr = np.empty(texts.texts.count + 1, np.int64)
    cdef lf_term_rows rows
    memset(&rows, 0, sizeof(rows))
    rows.indptr = as_ints(indptr, texts.texts.count + 1)
    cdef int status
    try:
        with nogil:
            status = lf_count_terms(texts, partners, kind, varying, &names.table, &rows)
        if status == LF_NAMES_FULL:
            raise InputError(f"--add {name} gives more than {LF_MAX_NAMES:,} features, which is the limit")
        if status == LF_LEXICON_TOO_LARGE:
            raise InputError(
                f"--add lexicon: a list is past the limit of {LF_MAX_LEXICON_PAIRS:,} pairs of a source and a "
                f"target word, or of {LF_MAX_LEXICON_ENTRIES:,} over all its hypotheses"
            )
        if status:
            raise MemoryError
        entries = rows.indptr[texts.texts.count]
        return indptr, copy_of(rows.indices.data, entries, np.int32), copy_of(rows.values.data, entries, np.float32)
    finally:
        free(rows.indices.data)
        free(rows.values.data)


ctypedef struct Rows:
    int64_t *indptr
    int32_t *indices
    float *values


cdef Rows as_rows(block) except *:
    indptr, indices, values = block[:3]
    cdef int64_t entries = len(indices)
    return Rows(as_offsets(indptr, len(indptr) - 1, entries), as_codes(indices, entries), as_floats(values, entries))


cdef inline int64_t copy_row(Rows source, int64_t row, Rows target, int64_t place) noexcept nogil:
    cdef int64_t first = source.indptr[row], size = source.indptr[row + 1] - first
    memcpy(target.indices + place, source.indices + first, size * sizeof(int32_t))
    memcpy(target.values + place, source.values + first, size * sizeof(float))
    return place + size


def agreement(counts, bounds, votes):
    cdef Rows rows = as_rows(counts)
    cdef int64_t texts = len(counts[0]) - 1, lists = len(bounds) - 1, entries = len(counts[1]), i, j, k
    cdef int64_t known = counts[1].max(initial=0) + 1
    as_code_indices(counts[1], entries, known)
    cdef const int64_t *first = as_offsets(bounds, lists, texts)
    cdef const double *vote = as_doubles(votes, texts)
    result, sums = np.empty((texts, 3)), np.zeros(known)
    cdef double *out = as_doubles(result, 3 * texts)
    cdef double *total = as_doubles(sums, known)
    cdef double voters, share, m, whole, plain, squares, roots
    with nogil:
        for i in range(lists):
            voters = 0
            for j in range(first[i], first[i + 1]):
                voters += vote[j]
                share = vote[j]
                for k in range(rows.indptr[j], rows.indptr[j + 1]):
                    total[rows.indices[k]] += share * rows.values[k]
            share = 1 / voters
            for j in range(first[i], first[i + 1]):
                plain = squares = roots = 0
                for k in range(rows.indptr[j], rows.indptr[j + 1]):
                    m = min(<double>rows.values[k], share * total[rows.indices[k]])
                    whole = <int32_t>m
                    plain += m
                    squares += whole + (m - whole) * (m - whole)
                    roots += whole + sqrtf(m - whole)
                # In single precision, so that the order of the terms breaks no tie.
                out[3 * j], out[3 * j + 1], out[3 * j + 2] = <float>plain, <float>squares, <float>roots
            for k in range(rows.indptr[first[i]], rows.indptr[first[i + 1]]):
                total[rows.indices[k]] = 0
    return result


def renumbered(indices, numbers):
    cdef int64_t count = len(indices), k
    cdef const int32_t *old = as_code_indices(indices, count, len(numbers))
    cdef const int32_t *number = as_codes(numbers, len(numbers))
    result = np.empty(count, np.int32)
    cdef int32_t *new = as_codes(result, count)
    with nogil:
        for k in range(count):
            new[k] = number[old[k]]
    return result


def extended(block, further, rows):
    cdef int64_t count = len(block[0]) - 1, j
    cdef Rows left = as_rows(block), right = as_rows(further)
    cdef const int64_t *row = as_indices(rows, count, len(further[0]) - 1)
    cdef int64_t entries = left.indptr[count] - left.indptr[0]
    for j in range(count):
        entries += right.indptr[row[j] + 1] - right.indptr[row[j]]
    joined = np.zeros(count + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.float32)
    cdef Rows out = as_rows(joined)
    with nogil:
        for j in range(count):
            out.indptr[j + 1] = copy_row(right, row[j], out, copy_row(left, j, out, out.indptr[j]))
    return joined
