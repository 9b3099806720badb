"""Passes over one shard that treat each list's sparse features apart from those of the others."""

from .block cimport Block, Rows
from .checked cimport *

import numpy as np


def occurrences(shard):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t i, j, k, n, used = 0, most = 0, known = rows.features - rows.width
    if not rows.indptr:
        return np.zeros(rows.lists, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0)
    for i in range(rows.lists):
        most += min(known, rows.indptr[rows.stop[i]] - rows.indptr[rows.start[i]])
    offsets, features, places = np.zeros(rows.lists + 1, np.int64), np.empty(most, np.int32), np.full(known, -1, np.int64)
    means = np.empty((most, 2))
    cdef int64_t *offset = as_ints(offsets, rows.lists + 1)
    cdef int32_t *feature = as_codes(features, most)
    cdef int64_t *place = as_ints(places, known)
    cdef double *mean = as_doubles(means, 2 * most)
    cdef double usual
    cdef int32_t number
    with nogil:
        for i in range(rows.lists):
            n, usual = rows.stop[i] - rows.start[i], 0
            for j in range(rows.start[i], rows.stop[i]):
                usual += rows.gain[j]
            usual /= n
            for j in range(rows.start[i], rows.stop[i]):
                for k in range(rows.indptr[j], rows.indptr[j + 1]):
                    number = rows.indices[k]
                    if place[number] < offset[i]:
                        place[number], feature[used] = used, number
                        mean[2 * used] = mean[2 * used + 1] = 0
                        used += 1
                    mean[2 * place[number]] += 1
                    mean[2 * place[number] + 1] += rows.gain[j] - usual
            for k in range(2 * offset[i], 2 * used):
                mean[k] /= n
            offset[i + 1] = used
    return np.diff(offsets), features[:used].copy(), means[:used, 0].copy(), means[:used, 1].copy()


cdef enum:
    MOST_COLUMNS = 8


def own_scores(shard, offsets, features, weights):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t i, j, k, c, count = len(features), known = rows.features - rows.width, columns = weights.shape[1]
    if columns > MOST_COLUMNS:
        raise ValueError(f"there are at most {MOST_COLUMNS} columns of weights")
    cdef const int64_t *offset = as_offsets(offsets, rows.lists, count)
    cdef const int32_t *feature = as_code_indices(features, count, known)
    cdef const float *weight = as_floats(weights, count * columns)
    scores, table = np.zeros((columns, rows.stride), np.float32), block.scratch(known * MOST_COLUMNS)
    if not rows.indptr:
        return scores
    cdef float *out = as_floats(scores, columns * rows.stride)
    cdef float *w = as_floats(table, known * MOST_COLUMNS)
    cdef const float *own
    cdef float total[MOST_COLUMNS]
    cdef float value
    with nogil:
        for i in range(rows.lists):
            for k in range(offset[i], offset[i + 1]):
                for c in range(columns):
                    w[<int64_t>feature[k] * MOST_COLUMNS + c] = weight[k * columns + c]
            for j in range(rows.start[i], rows.stop[i]):
                for c in range(MOST_COLUMNS):
                    total[c] = 0
                for k in range(rows.indptr[j], rows.indptr[j + 1]):
                    own, value = w + <int64_t>rows.indices[k] * MOST_COLUMNS, rows.values[k]
                    for c in range(MOST_COLUMNS):
                        total[c] += own[c] * value
                for c in range(columns):
                    out[c * rows.stride + j] = total[c]
    return scores
