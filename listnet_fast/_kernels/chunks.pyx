"""Rows that stay in the many arrays in which they came, such as Arrow's, until they are read."""

from libc.string cimport memcpy, memset

from .checked cimport *

from array import array

import numpy as np


cdef inline int64_t chunk_of(const int64_t *bounds, int64_t chunks, int64_t row) noexcept nogil:
    cdef int64_t low = 0, high = chunks, middle
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if bounds[middle] <= row else (low, middle)
    return low


cdef class _Chunks:
    cdef list chunks  # which keep the addresses valid
    cdef object bounds, addresses

    def __cinit__(self):
        self.chunks, self.bounds, self.addresses = [], array("q", [0]), array("q")

    cdef add(self, chunk, int64_t rows, list addresses):
        self.chunks.append(chunk)
        self.bounds.append(self.bounds[len(self.bounds) - 1] + rows)
        self.addresses.extend(addresses)

    cdef object pieces(self, starts, stops):
        """The stretches, cut where a chunk ends: rows of a chunk, a first row in it, and a count."""
        cdef int64_t count = len(starts), chunks = len(self.chunks), room = 0, i, k, row, end
        cdef const int64_t *bounds = as_ints(self.bounds, chunks + 1)
        cdef const int64_t *start = as_indices(starts, count, bounds[chunks])
        cdef const int64_t *stop = as_indices(stops, count, bounds[chunks] + 1)
        firsts = np.empty(count, np.int64)
        cdef int64_t *first = as_ints(firsts, count)
        for i in range(count):
            if stop[i] <= start[i]:
                raise ValueError("a stretch has no rows")
            first[i] = k = chunk_of(bounds, chunks, start[i])
            while bounds[k + 1] < stop[i]:
                k += 1
            room += k - first[i] + 1
        pieces = np.empty((room, 3), np.int64)
        cdef int64_t *out = as_ints(pieces, 3 * room)
        for i in range(count):
            row, k = start[i], first[i]
            while row < stop[i]:
                end = min(stop[i], bounds[k + 1])
                out[0], out[1], out[2] = k, row - bounds[k], end - row
                row, k, out = end, k + 1, out + 3
        return pieces


cdef class NumberChunks(_Chunks):
    def append(self, columns, int64_t rows):
        columns = tuple(columns)
        if self.chunks and len(columns) != len(self.chunks[0]):
            raise ValueError("the chunks differ in their number of columns")
        self.add(columns, rows, [<int64_t>as_doubles(column, rows) for column in columns])

    def take(self, starts, stops):
        pieces = self.pieces(starts, stops)
        cdef int64_t count = len(pieces), width = len(self.chunks[0]), i, j, k
        cdef const int64_t *piece = as_ints(pieces, 3 * count)
        cdef const double **columns = <const double **>as_ints(self.addresses, 0)
        cdef const double **column
        table = np.empty((pieces[:, 2].sum(), width))
        cdef double *out = as_doubles(table, 0)
        with nogil:
            for i in range(count):
                column = columns + piece[0] * width
                for j in range(piece[1], piece[1] + piece[2]):
                    for k in range(width):
                        out[k] = column[k][j]
                    out += width
                piece += 3
        return table


cdef class TextChunks(_Chunks):
    def append(self, data, offsets):
        cdef int64_t rows = len(offsets) - 1
        self.add((data, offsets), rows, [<int64_t>as_bytes(data, 0), <int64_t>as_offsets(offsets, rows, len(data))])

    def sizes(self, starts, stops):
        pieces = self.pieces(starts, stops)
        cdef int64_t count = len(pieces), i
        cdef const int64_t *piece = as_ints(pieces, 3 * count)
        cdef const int64_t *addresses = as_ints(self.addresses, 0)
        cdef const int64_t *offset
        sizes = np.empty(count, np.int64)
        cdef int64_t *size = as_ints(sizes, count)
        for i in range(count):
            offset = <const int64_t *>addresses[2 * piece[3 * i] + 1] + piece[3 * i + 1]
            size[i] = offset[piece[3 * i + 2]] - offset[0]
        firsts = np.searchsorted(pieces[:, 2].cumsum(), (stops - starts).cumsum() - (stops - starts), "right")
        return np.add.reduceat(sizes, firsts)

    def take(self, starts, stops):
        pieces = self.pieces(starts, stops)
        cdef int64_t count = len(pieces), rows = 0, i, j, size
        cdef const int64_t *piece = as_ints(pieces, 3 * count)
        cdef const int64_t *addresses = as_ints(self.addresses, 0)
        cdef const int64_t *offset
        offsets = np.zeros(pieces[:, 2].sum() + 1, np.int64)
        cdef int64_t *bounds = as_ints(offsets, 1)
        with nogil:
            for i in range(count):
                offset = <const int64_t *>addresses[2 * piece[3 * i] + 1] + piece[3 * i + 1]
                for j in range(1, piece[3 * i + 2] + 1):
                    bounds[rows + j] = bounds[rows] + offset[j] - offset[0]
                rows += piece[3 * i + 2]
        data = np.empty(bounds[rows] + LF_SLACK, np.uint8)
        cdef uint8_t *out = as_bytes(data, 0)
        with nogil:
            for i in range(count):
                offset = <const int64_t *>addresses[2 * piece[3 * i] + 1] + piece[3 * i + 1]
                size = offset[piece[3 * i + 2]] - offset[0]
                memcpy(out, <const uint8_t *>addresses[2 * piece[3 * i]] + offset[0], size)
                out += size
            memset(out, 0, LF_SLACK)
        return data, offsets
