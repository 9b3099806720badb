"""The ListNet cross-entropy under either normalisation, and stochastic gradient descent on it."""

from .block cimport Block, Rows, add_sparse_scores, add_weighted_sums, list_scores
from .checked cimport *
from .vector cimport LANES, Simd, on_grid

import numpy as np


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void *address) noexcept nogil


cdef inline void target_of(const Rows *rows, int64_t index, float sharpness, float *out) noexcept nogil:
    cdef int64_t n = rows.stop[index] - rows.start[index]
    rows.simd.scores(rows.gain + rows.start[index], 0, 1, n, &sharpness, False, out)
    rows.simd.softmax(out, n)


cdef inline double score_slopes(const Simd *simd, float *s, int64_t n, const float *target, float reach, float *spare, bint measure) noexcept nogil:
    """Replaces scores by the loss' slope in each, p - target, and returns the loss if asked to.

    With a `reach`, the scores are first mapped to [0, 2 * reach], and the slopes go through the map.
    """
    cdef int64_t j, top = 0, bottom = 0
    cdef float stretch = 1, lowest, pull = 0
    cdef double loss = 0
    if reach > 0:
        for j in range(n):
            spare[j] = -s[j]
        top, bottom = simd.argmax(s, n), simd.argmax(spare, n)
        lowest = s[bottom]
        stretch = 2 * reach / (s[top] - lowest) if s[top] - lowest > 1e-30 else 0
        for j in range(n):
            spare[j] = s[j] = (s[j] - lowest) * stretch
    if measure:
        for j in range(n):
            loss -= <double>target[j] * s[j]
    loss += simd.softmax(s, n)
    simd.update(s, stretch, -stretch, target, n)
    if reach > 0:
        # Raising the top score, or lowering the bottom one, squeezes all the others.
        for j in range(n):
            pull += s[j] * spare[j]
        s[top] -= pull / (2 * reach)
        s[bottom] += pull / (2 * reach)
    return loss


def cross_entropy(shard, weights, float sharpness, float reach=0):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef int64_t i, n, room = rows.longest + LANES
    sums = np.zeros(1 + rows.features)
    raw, scratch = block.raw_weights(weights), block.scratch(3 * room + rows.width)
    cdef const float *w = as_floats(raw, 0)
    cdef float *s = as_floats(scratch, 0)
    cdef double *out = as_doubles(sums, 0)
    with nogil:
        for i in range(rows.lists):
            n = list_scores(rows, i, w, s)
            target_of(rows, i, sharpness, s + room)
            out[0] += on_grid(score_slopes(rows.simd, s, n, s + room, reach, s + 2 * room, True), 1)
            add_weighted_sums(rows, i, s, s + 3 * room, out + 1)
    return sums


cdef class Descent:
    # Lists are visited at random, so each is copied to one stretch of memory: its scaled columns,
    # then its target distribution.
    cdef Block block
    cdef object packed, places, state, frozen, start
    cdef const float *x
    cdef const int64_t *place
    cdef float *w
    cdef float *sparse_w
    cdef float reach
    cdef double sparse_factor  # the sparse weights are this times sparse_w, so decay is one product

    def __cinit__(self, shard, weights, frozen, float sharpness, float reach=0):
        self.block = shard.block
        cdef const Rows *rows = &self.block.rows
        cdef int64_t i, f, j, n
        self.places = np.concatenate([[0], np.cumsum((shard.stop - shard.start) * (rows.width + 1))])
        self.place = as_ints(self.places, rows.lists + 1)
        self.packed = self.block.scratch(self.place[rows.lists])
        self.state = self.block.scratch(rows.features + LANES)
        self.state[: rows.width], self.state[rows.width + LANES : rows.features + LANES] = np.split(weights, [rows.width])
        self.w = as_floats(self.state, 0)
        self.sparse_w = self.w + rows.width + LANES
        self.frozen, self.start, self.reach, self.sparse_factor = frozen, weights, reach, 1
        cdef float *out = as_floats(self.packed, 0)
        self.x = out
        with nogil:
            for i in range(rows.lists):
                n = rows.stop[i] - rows.start[i]
                for f in range(rows.width):
                    rows.simd.scores(rows.dense + f * rows.stride + rows.start[i], 0, 1, n, rows.scale + f, False, out)
                    out += n
                target_of(rows, i, sharpness, out)
                out += n

    def weights(self):
        cdef int64_t width = self.block.rows.width
        sparse = self.state[width + LANES : self.block.rows.features + LANES]
        return np.concatenate([self.state[:width], sparse * self.sparse_factor], dtype=np.float64)

    cdef void list_gradient(self, int64_t index, float *slopes, float *spare, float *gradient) noexcept nogil:
        cdef const Rows *rows = &self.block.rows
        cdef const float *x = self.x + self.place[index]
        cdef int64_t n = rows.stop[index] - rows.start[index]
        rows.simd.scores(x, n, rows.width, n, self.w, False, slopes)
        add_sparse_scores(rows, index, self.sparse_w, self.sparse_factor, slopes)
        score_slopes(rows.simd, slopes, n, x + rows.width * n, self.reach, spare, False)
        rows.simd.weighted_sums(x, n, rows.width, n, slopes, gradient)

    cdef void move_sparse(self, int64_t index, const float *slopes, float step) noexcept nogil:
        cdef const Rows *rows = &self.block.rows
        cdef int64_t j, k, start = rows.start[index]
        for j in range(start, rows.stop[index]):
            for k in range(rows.indptr[j], rows.indptr[j + 1]):
                self.sparse_w[rows.indices[k]] += step * slopes[j - start] * rows.values[k]

    def run(self, batches, rates, double l2):
        cdef const Rows *rows = &self.block.rows
        cdef int64_t count, size, b, k, f, room = rows.longest + LANES, pitch = rows.width + LANES
        count, size = batches.shape
        cdef const int64_t *order = as_indices(batches, count * size, rows.lists)
        cdef const double *rate = as_doubles(rates, count)
        cdef bint sparse = rows.indptr != NULL
        scratch = self.block.scratch((1 + (size if sparse else 1)) * room + 2 * pitch)
        cdef float *gradient = as_floats(scratch, 0)
        cdef float *total = gradient + pitch
        cdef float *spare = total + pitch
        cdef float *slopes = spare + room
        cdef int64_t held = len(self.frozen)
        cdef const int64_t *frozen = as_indices(self.frozen, held, rows.features)
        cdef const double *start = as_doubles(self.start, rows.features)
        cdef double keep, step
        with nogil:
            for b in range(count):
                for k in range(size):
                    self.list_gradient(order[b * size + k], slopes + sparse * k * room, spare, gradient)
                    rows.simd.update(total, k > 0, 1, gradient, rows.width)
                # The decay is implicit, which is stable at any rate.
                keep = 1 / (1 + rate[b] * l2)
                step = -keep * rate[b] / size
                rows.simd.update(self.w, keep, step, total, rows.width)
                if sparse:
                    self.sparse_factor *= keep
                    for k in range(size):
                        self.move_sparse(order[b * size + k], slopes + k * room, step / self.sparse_factor)
                    if self.sparse_factor < 1e-9:
                        rows.simd.update(self.sparse_w, self.sparse_factor, 0, self.sparse_w, rows.features - rows.width)
                        self.sparse_factor = 1
                for k in range(held):
                    f = frozen[k]
                    if f < rows.width:
                        self.w[f] = start[f]
                    else:
                        self.sparse_w[f - rows.width] = start[f] / self.sparse_factor
