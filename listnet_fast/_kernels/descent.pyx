"""The ListNet cross-entropy under either normalisation, and stochastic gradient descent on it."""

cimport cython
from libc.math cimport fabs, log, rint
from libc.stdint cimport int16_t

from .block cimport Block, Rows, add_sparse_scores, add_weighted_sums, list_scores
from .checked cimport *
from .vector cimport LANES, Simd, on_grid, whole_lanes

import numpy as np


cdef extern from "lanes.h" nogil:
    ctypedef struct Lanes "lf_lanes":
        pass

    Lanes load "lf_load"(const float *p)
    void store "lf_store"(float *p, Lanes a)
    Lanes mul "lf_mul"(Lanes a, Lanes b)
    Lanes mul_add "lf_mul_add"(Lanes a, Lanes b, Lanes c)
    void prefetch "__builtin_prefetch"(const void *address)


cdef inline void target_of(const Rows *rows, int64_t index, float inverse_temperature, float *out) noexcept nogil:
    cdef int64_t n = rows.stop[index] - rows.start[index]
    rows.simd.scores(rows.gain + rows.start[index], 0, 1, n, &inverse_temperature, False, out)
    rows.simd.softmax(out, n)


cdef inline double score_slopes(const Simd *simd, float *s, int64_t n, const float *target, float score_range, float *spare, bint measure) noexcept nogil:
    """Replaces scores by the loss' slope in each, p - target, and returns the loss if asked to.

    With a `score_range`, the scores are first mapped to [0, 2 * score_range], and the slopes go through the map.
    """
    cdef int64_t j, top = 0, bottom = 0
    cdef float stretch = 1, pull = 0, highest, mass
    cdef double loss = 0
    if score_range > 0:
        stretch = simd.stretch(s, n, 2 * score_range, spare, &top, &bottom)
    if measure:
        for j in range(n):
            loss -= <double>target[j] * s[j]
        mass = simd.exponentials(s, n, &highest)
        loss += highest + log(mass)
    else:
        mass = simd.rough_exponentials(s, n, s[top] if score_range > 0 else 0)
    simd.update(s, stretch / mass, -stretch, target, n)
    if score_range > 0:
        # Raising the top score, or lowering the bottom one, squeezes all the others.
        simd.weighted_sums(spare, 0, 1, n, s, &pull)
        s[top] -= pull / (2 * score_range)
        s[bottom] += pull / (2 * score_range)
    return loss


def cross_entropy(shard, weights, float inverse_temperature, float score_range=0):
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
            target_of(rows, i, inverse_temperature, s + room)
            out[0] += on_grid(score_slopes(rows.simd, s, n, s + room, score_range, s + 2 * room, True), 1)
            add_weighted_sums(rows, i, s, s + 3 * room, out + 1)
    return sums


cdef float narrow_column(const float *column, int64_t n, int64_t pitch, int16_t *out) noexcept nogil:
    """Writes one column of a pair in 16 bits, its vectors `pitch` pairs apart, and returns its unit."""
    cdef int64_t j
    cdef float largest = 0
    for j in range(n):
        largest = max(largest, <float>fabs(column[j]))
    cdef double steps = 32000.0 / largest if largest > 0 else 0
    for j in range(n):
        out[2 * (j // LANES * pitch + j % LANES)] = <int16_t>rint(column[j] * steps)
    return largest / 32000.0


@cython.final
cdef class Descent:
    # Lists are visited at random and memory sets the pace, so each is copied to one short stretch:
    # the unit of each column, the target distribution, and the columns in 16 bits. Their rounding,
    # 2e-5 of a list's range, is far below the noise of the method.
    cdef Block block
    cdef object packed, places, state, frozen, start
    cdef const float *x
    cdef const int64_t *place
    cdef int64_t pairs, head
    cdef float *w
    cdef float *sparse_w
    cdef float score_range
    cdef double sparse_factor  # the sparse weights are this times sparse_w, so decay is one product

    def __cinit__(self, shard, weights, frozen, float inverse_temperature, float score_range=0):
        self.block = shard.block
        cdef const Rows *rows = &self.block.rows
        cdef int64_t i, f, n
        self.pairs, self.head = (rows.width + 1) // 2, whole_lanes(rows.width)
        sizes = self.head + (shard.stop - shard.start + (LANES - 1)) // LANES * LANES * (self.pairs + 1)
        self.places = np.concatenate([[0], np.cumsum(sizes)])
        self.place = as_ints(self.places, rows.lists + 1)
        self.packed = self.block.scratch(self.place[rows.lists])
        self.state = self.block.scratch(rows.features + LANES)
        self.state[: rows.width], self.state[rows.width + LANES : rows.features + LANES] = np.split(weights, [rows.width])
        self.w = as_floats(self.state, 0)
        self.sparse_w = self.w + rows.width + LANES
        self.frozen, self.start, self.score_range, self.sparse_factor = frozen, weights, score_range, 1
        cdef float *packed = as_floats(self.packed, 0)
        cdef float *out
        cdef int16_t *halves
        self.x = packed
        with nogil:
            for i in range(rows.lists):
                n, out = rows.stop[i] - rows.start[i], packed + self.place[i]
                target_of(rows, i, inverse_temperature, out + self.head)
                halves = <int16_t *>(out + self.head + whole_lanes(n))
                for f in range(rows.width):
                    out[f] = rows.scale[f] * narrow_column(
                        rows.dense + f * rows.stride + rows.start[i], n, self.pairs * LANES, halves + f // 2 * 2 * LANES + f % 2
                    )

    def weights(self):
        cdef int64_t width = self.block.rows.width
        sparse = self.state[width + LANES : self.block.rows.features + LANES]
        return np.concatenate([self.state[:width], sparse * self.sparse_factor], dtype=np.float64)

    cdef void add_gradient(self, int64_t index, int64_t following, float *slopes, float *spare, float *sums, float *total) noexcept nogil:
        """Adds one list's dense gradient to `total`, while the following list comes into cache."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t f, n = rows.stop[index] - rows.start[index], front = self.head + whole_lanes(n)
        cdef const float *unit = self.x + self.place[index]
        cdef const float *ahead = self.x + self.place[following]
        for f from 0 <= f < front by LANES:
            prefetch(ahead + f)
        for f from 0 <= f < self.head by LANES:
            store(sums + f, mul(load(self.w + f), load(unit + f)))
        rows.simd.narrow_scores(unit + front, self.pairs, n, sums, ahead + front, slopes)
        add_sparse_scores(rows, index, self.sparse_w, self.sparse_factor, slopes)
        score_slopes(rows.simd, slopes, n, unit + self.head, self.score_range, spare, False)
        rows.simd.narrow_sums(unit + front, self.pairs, n, slopes, ahead + front + self.pairs * whole_lanes(n) // 2, sums)
        for f from 0 <= f < self.head by LANES:
            store(total + f, mul_add(load(sums + f), load(unit + f), load(total + f)))

    cdef void move_sparse(self, int64_t index, const float *slopes, float step) noexcept nogil:
        cdef const Rows *rows = &self.block.rows
        cdef int64_t j, k, start = rows.start[index]
        for j in range(start, rows.stop[index]):
            for k in range(rows.indptr[j], rows.indptr[j + 1]):
                self.sparse_w[rows.indices[k]] += step * slopes[j - start] * rows.values[k]

    def run(self, batches, rates, double l2):
        cdef const Rows *rows = &self.block.rows
        cdef int64_t count, size, b, k, f, later, room = whole_lanes(rows.longest), pitch = self.head + LANES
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
                for f in range(self.head):
                    total[f] = 0
                for k in range(size):
                    f = b * size + k
                    later = order[min(f + 3, count * size - 1)]
                    prefetch(rows.start + later)
                    prefetch(rows.stop + later)
                    prefetch(self.place + later)
                    self.add_gradient(order[f], order[min(f + 1, count * size - 1)], slopes + sparse * k * room, spare, gradient, total)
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
