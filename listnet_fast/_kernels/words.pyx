# distutils: sources = src_c/tokenize.c
"""Tokenising and moving texts."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memcpy, memset

from .checked cimport *

import numpy as np


cdef extern from "tokenize.h" nogil:
    ctypedef enum lf_tokenizer:
        LF_NONE, LF_13A, LF_ZH, LF_CHAR, LF_SPACES

    int lf_tokenize(lf_texts texts, lf_tokenizer kind, uint8_t *out, int64_t *offsets)
    void lf_count_words(lf_texts words, int64_t *counts)

SLACK = LF_SLACK
TOKENIZERS = {"none": LF_NONE, "13a": LF_13A, "zh": LF_ZH, "char": LF_CHAR, "spaces": LF_SPACES}


def tokenize(texts, str name):
    cdef lf_tokenizer kind = TOKENIZERS[name]
    cdef lf_texts source = as_texts(texts)
    cdef int64_t room = 2 * (source.offsets[source.count] - source.offsets[0]) + source.count + LF_SLACK
    data, offsets = np.empty(room, np.uint8), np.empty(source.count + 1, np.int64)
    cdef uint8_t *out = as_bytes(data, room)
    cdef int64_t *bounds = as_ints(offsets, source.count + 1)
    cdef int failed
    with nogil:
        failed = lf_tokenize(source, kind, out, bounds)
    if failed:
        raise MemoryError
    return data, offsets


def count_words(words):
    cdef lf_texts source = as_texts(words)
    counts = np.empty(source.count, np.int64)
    cdef int64_t *out = as_ints(counts, source.count)
    with nogil:
        lf_count_words(source, out)
    return counts


def encode(list strings):
    cdef int64_t count = len(strings), i
    cdef Py_ssize_t size
    offsets = np.empty(count + 1, np.int64)
    cdef int64_t *bounds = as_ints(offsets, count + 1)
    # An ASCII string is its own UTF-8. Any other would keep a second copy of itself if asked for it.
    cdef list encoded = [text if str.isascii(text) else str.encode(text) for text in strings]
    bounds[0] = 0
    for i in range(count):
        bounds[i + 1] = bounds[i] + len(encoded[i])
    data = np.empty(bounds[count] + LF_SLACK, np.uint8)
    cdef uint8_t *out = as_bytes(data, 0)
    for i in range(count):
        text = encoded[i]
        if isinstance(text, bytes):
            memcpy(out + bounds[i], <const char *>text, bounds[i + 1] - bounds[i])
        else:
            memcpy(out + bounds[i], PyUnicode_AsUTF8AndSize(text, &size), bounds[i + 1] - bounds[i])
    memset(out + bounds[count], 0, LF_SLACK)
    return data, offsets


def strings(texts):
    cdef lf_texts source = as_texts(texts)
    cdef const char *data = <const char *>source.data
    cdef int64_t i
    return [data[source.offsets[i] : source.offsets[i + 1]].decode("utf-8") for i in range(source.count)]


def gather(data, starts, stops, bytes ending=b""):
    cdef int64_t count = len(starts), size = len(data), extra = len(ending), i
    cdef const uint8_t *source = as_bytes(data, size)
    cdef const int64_t *first = as_indices(starts, count, size + 1)
    cdef const int64_t *last = as_indices(stops, count, size + 1)
    cdef const char *suffix = ending
    offsets = np.zeros(count + 1, np.int64)
    cdef int64_t *bounds = as_ints(offsets, count + 1)
    for i in range(count):
        if last[i] < first[i]:
            raise ValueError("a span ends before it starts")
        bounds[i + 1] = bounds[i] + last[i] - first[i] + extra
    joined = np.empty(bounds[count] + LF_SLACK, np.uint8)
    cdef uint8_t *out = as_bytes(joined, bounds[count])
    with nogil:
        for i in range(count):
            memcpy(out + bounds[i], source + first[i], last[i] - first[i])
            if extra:
                memcpy(out + bounds[i + 1] - extra, suffix, extra)
    return joined, offsets
