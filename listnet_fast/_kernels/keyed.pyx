"""Lines of text, and lines "key value", as in Kaldi's text archives."""

from libc.string cimport memchr

from .checked cimport *

import numpy as np


cdef extern from "lines.h" nogil:
    const uint8_t *lf_after_bom(const uint8_t *start, const uint8_t *end)

cdef enum: MOST_DIGITS = 9  # of a rank


cdef inline bint is_blank(uint8_t c) noexcept nogil:
    return c == c" " or c == c"\t" or c == c"\r"


cdef int64_t count_lines(bytes data) except -1:
    cdef const uint8_t *p = data
    cdef const uint8_t *end = p + len(data)
    cdef int64_t count = 0
    if p < end and p[len(data) - 1] != c"\n":
        raise ValueError("the last line has no line feed")
    while p < end:
        p, count = <const uint8_t *>memchr(p, c"\n", end - p) + 1, count + 1
    return count


cdef inline int64_t after_bom(const uint8_t *p, int64_t start, int64_t feed) noexcept nogil:
    return lf_after_bom(p + start, p + feed) - p


def line_spans(bytes data):
    cdef const uint8_t *p = data
    cdef int64_t size = len(data), count = count_lines(data), line, start = 0, feed
    spans = np.empty((2, count), np.int64)
    cdef int64_t *out = as_ints(spans, 2 * count)
    for line in range(count):
        feed = <const uint8_t *>memchr(p + start, c"\n", size - start) - p
        out[line], out[count + line] = after_bom(p, start, feed), feed - (feed > start and p[feed - 1] == c"\r")
        start = feed + 1
    return tuple(spans)


def split_lines(bytes data):
    cdef const uint8_t *p = data
    cdef int64_t size = len(data), room = count_lines(data)
    table = np.empty((6, room), np.int64)
    cdef int64_t *out = as_ints(table, 6 * room)
    cdef int64_t line, count = 0, start = 0, feed, key, key_end, value, end
    with nogil:
        for line in range(room):
            end = feed = <const uint8_t *>memchr(p + start, c"\n", size - start) - p
            key = after_bom(p, start, feed)
            while is_blank(p[key]):
                key += 1
            while end > key and is_blank(p[end - 1]):
                end -= 1
            key_end = key
            while key_end < end and not is_blank(p[key_end]):
                key_end += 1
            value = key_end
            while value < end and is_blank(p[value]):
                value += 1
            if key < end:
                out[count], out[room + count] = line, start
                out[2 * room + count], out[3 * room + count] = key, key_end
                out[4 * room + count], out[5 * room + count] = value, end
                count += 1
            start = feed + 1
    return tuple(table[:, :count]), room


def split_ranks(keys):
    cdef lf_texts view = as_texts(keys)
    ends, ranks = np.empty(view.count, np.int64), np.empty(view.count, np.int64)
    cdef int64_t *end = as_ints(ends, 0)
    cdef int64_t *rank = as_ints(ranks, 0)
    cdef int64_t i, k, start, stop, digits
    with nogil:
        for i in range(view.count):
            start, stop = view.offsets[i], view.offsets[i + 1]
            digits = stop
            while digits > start and c"0" <= view.data[digits - 1] <= c"9":
                digits -= 1
            end[i], rank[i] = stop, -1
            if digits > start + 1 and view.data[digits - 1] == c"-" and 0 < stop - digits <= MOST_DIGITS:
                end[i], rank[i] = digits - 1, 0
                for k in range(digits, stop):
                    rank[i] = 10 * rank[i] + (view.data[k] - c"0")
    return ends, ranks


def unwrapped(values):
    cdef lf_texts view = as_texts(values)
    starts, stops = np.array(values.offsets[: view.count]), np.array(values.offsets[1:])
    cdef int64_t *start = as_ints(starts, view.count)
    cdef int64_t *stop = as_ints(stops, view.count)
    cdef const uint8_t *p
    cdef int64_t i
    with nogil:
        for i in range(view.count):
            p = <const uint8_t *>memchr(view.data + start[i], c"(", stop[i] - start[i])
            if p == NULL or view.data[stop[i] - 1] != c")":
                continue
            start[i] = p + 1 - view.data
            while p[0] != c"," and p[0] != c")":
                p += 1
            stop[i] = p - view.data
            if view.data[start[i]] == c"[" and view.data[stop[i] - 1] == c"]":
                start[i], stop[i] = start[i] + 1, stop[i] - 1
    return starts, stops
