"""Numbers from text and to text."""

from libc.math cimport INFINITY, fabs

from .checked cimport *

import numpy as np


cdef extern from "number.h" nogil:
    void lf_number_lines(const uint8_t *p, int64_t count, double *out)

cdef enum:
    DECIMALS = 6
    WIDEST = 20  # a sign, twelve digits, the point and the decimals


def whole_numbers(texts):
    cdef lf_texts source = as_texts(texts)
    result = np.empty(source.count, np.int64)
    cdef int64_t *out = as_ints(result, 0)
    cdef int64_t i, k, value
    for i in range(source.count):
        value = 0 if source.offsets[i] < source.offsets[i + 1] else -1
        for k in range(source.offsets[i], source.offsets[i + 1]):
            if not c"0" <= source.data[k] <= c"9" or value >= 100_000_000_000_000_000:
                value = -1
                break
            value = 10 * value + (source.data[k] - c"0")
        out[i] = value
    return result


def line_numbers(data):
    cdef int64_t size = len(data) - LF_SLACK, count = 0, i
    cdef const uint8_t *p = as_bytes(data, size)
    if size and p[size - 1] != c"\n":
        raise ValueError("the last line has no line feed")
    for i in range(size):
        count += p[i] == c"\n"
    result = np.empty(count)
    cdef double *out = as_doubles(result, 0)
    with nogil:
        lf_number_lines(p, count, out)
    return result


cdef inline double number_of(item) except? -1:
    if item is None:
        return -INFINITY
    cdef double value = item
    if value != value:
        raise ValueError
    return value


def table_of(list columns, int64_t rows):
    cdef int64_t width = 0, column = 0, j, k
    cdef list values, widths = []
    for values in columns:
        if len(values) != rows or not rows:
            raise ValueError(len(widths))
        widths.append(len(values[0]) if isinstance(values[0], (list, tuple)) else 0)
        width += widths[len(widths) - 1] or 1
    table = np.empty((rows, width))
    cdef double *out = as_doubles(table, rows * width)
    cdef int64_t size, number
    for number in range(len(columns)):
        values, size = columns[number], widths[number]
        try:
            for j in range(rows):
                if not size:
                    out[j * width + column] = number_of(values[j])
                    continue
                if len(values[j]) != size:
                    raise ValueError
                for k in range(size):
                    out[j * width + column + k] = number_of(values[j][k])
        except (TypeError, ValueError, OverflowError):
            raise ValueError(number) from None
        widths[number] = size or 1
        column += size or 1
    return table, tuple(widths)


def decimal_lines(values):
    cdef int64_t count = len(values), i, k, digits, used = 0
    cdef const double *value = as_doubles(values, count)
    text = np.empty(count * (WIDEST + 1), np.uint8)
    cdef uint8_t *out = as_bytes(text, 0)
    cdef uint64_t rest, bound
    for i in range(count):
        if not fabs(value[i]) < 1e11:
            raise ValueError(f"{value[i]} is no metric value")
    with nogil:
        for i in range(count):
            rest = <uint64_t>(fabs(value[i]) * 1e6 + 0.5)
            if value[i] < 0 and rest:
                out[used] = c"-"
                used += 1
            digits, bound = 1, 10_000_000
            while rest >= bound:
                digits, bound = digits + 1, bound * 10
            for k in range(DECIMALS):
                out[used + digits + DECIMALS - k] = c"0" + rest % 10
                rest //= 10
            for k in range(digits):
                out[used + digits - 1 - k] = c"0" + rest % 10
                rest //= 10
            out[used + digits] = c"."
            used += digits + DECIMALS + 2
            out[used - 1] = c"\n"
    return text[:used]
