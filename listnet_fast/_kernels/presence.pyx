"""Passes over one shard that treat each list's sparse features apart from those of the others."""

from .block cimport Block, Rows, add_sparse_scores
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


def own_scores(shard, offsets, features, weights):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t i, k, count = len(features), known = rows.features - rows.width
    cdef const int64_t *offset = as_offsets(offsets, rows.lists, count)
    cdef const int32_t *feature = as_code_indices(features, count, known)
    cdef const float *weight = as_floats(weights, count)
    scores, table = np.zeros(rows.stride, np.float32), block.scratch(known)
    cdef float *out = as_floats(scores, rows.stride)
    cdef float *w = as_floats(table, known)
    with nogil:
        for i in range(rows.lists):
            for k in range(offset[i], offset[i + 1]):
                w[feature[k]] = weight[k]
            add_sparse_scores(rows, i, w, 1, out + rows.start[i])
    return scores
