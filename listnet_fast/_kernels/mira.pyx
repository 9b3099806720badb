"""Epochs of k-best batch MIRA (Cherry and Foster, 2012), on the features' own scale."""

from libc.math cimport fabs

from .alike import distinct_rows
from .block cimport Block, Rows, list_scores
from .checked cimport *
from .draws cimport below, draw
from .formula cimport LF_MAX_STATISTICS, Formula, as_formula, formula_value
from .vector cimport LANES

import numpy as np

cdef double SAFE_RATIO = 5  # under safe_hope the model score counts at most this many gains


cdef class Mira:
    # Hypotheses with equal statistics are of one kind and share a gain, which is computed once.
    cdef Block block
    cdef list arrays
    cdef const float *kinds        # one row of statistics each
    cdef const int64_t *kind_bounds  # by list: its first kind, and the one past its last
    cdef const int32_t *kind_of    # by row, counted from its list's first kind
    cdef const uint8_t *free
    cdef const double *start
    cdef double *w
    cdef double *lag               # the sum of each move times the number of updates before it
    cdef double *difference        # all zeros between updates
    cdef double *kind_gain
    cdef float *rounded            # w in single precision
    cdef float *score
    cdef float *gain
    cdef float *mixed
    cdef int64_t *order
    cdef double background[LF_MAX_STATISTICS]
    cdef double sentences          # in the background
    cdef Formula formula
    cdef double factor, max_step, decay
    cdef int64_t length, updates, drawn
    cdef uint64_t seed
    cdef bint shuffle, model_background, safe_hope

    def __cinit__(self, shard, weights, free, formula, double factor, int64_t length, options, seed):
        self.block = shard.block
        cdef const Rows *rows = &self.block.rows
        cdef int64_t k, room = rows.longest + LANES
        if not -1 <= length < rows.statistics <= LF_MAX_STATISTICS:
            raise ValueError("the statistics do not fit the metric")
        table = np.ascontiguousarray(shard.stats.T)
        cuts = np.unique(np.concatenate([[0, len(table)], shard.start, shard.stop]))
        numbers, firsts, kind_cuts = distinct_rows(table, cuts)
        kinds, kind_of = table[firsts], numbers.astype(np.int32)
        bounds = kind_cuts[np.searchsorted(cuts, np.stack([shard.start, shard.stop], axis=1))]
        state, rounded = np.zeros((4, rows.features)), self.block.scratch(rows.features)
        state[:2] = rounded[: rows.features] = weights
        gains, scratch, order = np.empty(len(kinds)), self.block.scratch(3 * room), np.arange(rows.lists)
        self.arrays = [kinds, kind_of, bounds, free, state, rounded, gains, scratch, order]
        self.kinds, self.kind_of, self.kind_bounds = as_floats(kinds, 0), as_codes(kind_of, 0), as_ints(bounds, 0)
        self.free, self.order = as_bytes(free, rows.features), as_ints(order, 0)
        self.w, self.rounded, self.kind_gain = as_doubles(state, 0), as_floats(rounded, 0), as_doubles(gains, 0)
        self.start, self.lag, self.difference = self.w + rows.features, self.w + 2 * rows.features, self.w + 3 * rows.features
        self.score = as_floats(scratch, 0)
        self.gain, self.mixed = self.score + room, self.score + 2 * room
        for k in range(rows.statistics):
            self.background[k] = 1
        self.sentences, self.formula, self.factor, self.length = 1, as_formula(formula, rows.statistics), factor, length
        self.max_step, self.decay, self.shuffle = options.max_step, options.decay, options.shuffle
        self.model_background, self.safe_hope = options.model_background, options.safe_hope
        self.seed = draw(seed % 2**64, 0)

    cdef void find_gains(self, int64_t index) noexcept nogil:
        """The metric of the background with each hypothesis added, times their size."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t j, k, width = rows.statistics, start = rows.start[index]
        cdef double total[LF_MAX_STATISTICS]
        cdef double *gain = self.kind_gain
        for j in range(self.kind_bounds[2 * index], self.kind_bounds[2 * index + 1]):
            for k in range(width):
                total[k] = self.background[k] + self.kinds[j * width + k]
            gain[j] = self.factor * formula_value(&self.formula, total) * (
                total[self.length] if self.length >= 0 else self.sentences + 1
            )
        cdef double origin = gain[self.kind_of[start]]  # gains are large and close together
        for j in range(start, rows.stop[index]):
            self.gain[j - start] = gain[self.kind_of[j]] - origin

    cdef inline double gain_of(self, int64_t row) noexcept nogil:
        return self.kind_gain[self.kind_of[row]]

    cdef int64_t highest(self, int64_t n, float of_score, float of_gain) noexcept nogil:
        cdef float shares[2]
        shares[0], shares[1] = of_score, of_gain
        self.block.rows.simd.scores(self.score, self.gain - self.score, 2, n, shares, False, self.mixed)
        return self.block.rows.simd.argmax(self.mixed, n)

    cdef inline void move(self, int64_t f, double step) noexcept nogil:
        step *= self.difference[f]
        self.difference[f] = 0
        self.w[f] += step
        self.lag[f] += step * self.updates
        self.rounded[f] = self.w[f]

    cdef bint update(self, int64_t hope, int64_t fear, double loss) noexcept nogil:
        """Moves the free weights along hope less fear, if that is a move at all."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t f, k, side, row, sides = 2 if rows.indptr else 0
        cdef double *d = self.difference
        cdef double square = 0
        for f in range(rows.width):
            d[f] = self.free[f] * (<double>rows.dense[f * rows.stride + hope] - rows.dense[f * rows.stride + fear])
            square += d[f] * d[f]
        for side in range(sides):
            row = fear if side else hope
            for k in range(rows.indptr[row], rows.indptr[row + 1]):
                f = rows.width + rows.indices[k]
                square -= d[f] * d[f]
                d[f] += self.free[f] * (1 - 2 * side) * <double>rows.values[k]
                square += d[f] * d[f]
        cdef double step = min(self.max_step, loss / square) if square > 0 else 0
        for f in range(rows.width):
            self.move(f, step)
        for side in range(sides):
            row = fear if side else hope
            for k in range(rows.indptr[row], rows.indptr[row + 1]):
                self.move(rows.width + rows.indices[k], step)
        self.updates += square > 0
        return square > 0

    cdef double visit(self, int64_t index) noexcept nogil:
        """Learns from one list, and returns the loss that it acted on."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t k, start = rows.start[index], n = list_scores(rows, index, self.rounded, self.score)
        self.find_gains(index)
        cdef int64_t hope = self.highest(n, 1, 1), fear = self.highest(n, 1, -1)
        cdef double limit = SAFE_RATIO * fabs(self.gain_of(start + hope))
        if self.safe_hope and fabs(self.score[hope]) > limit:
            hope = self.highest(n, limit / fabs(self.score[hope]), 1)
        cdef double margin = self.gain_of(start + hope) - self.gain_of(start + fear)
        if not margin > 0:
            return 0
        cdef double loss = margin - (<double>self.score[hope] - self.score[fear])
        if not (loss > 0 and self.update(start + hope, start + fear, loss)):
            loss = 0
        cdef int64_t kind = self.kind_of[start + (rows.simd.argmax(self.score, n) if self.model_background else hope)]
        for k in range(rows.statistics):
            self.background[k] = self.decay * self.background[k] + self.kinds[kind * rows.statistics + k]
        self.sentences = self.decay * self.sentences + 1
        return loss

    def reorder(self):
        cdef int64_t i, j
        for i in range(self.block.rows.lists - 1 if self.shuffle else 0, 0, -1):
            j = below(draw(self.seed, self.drawn) >> 32, i + 1)
            self.order[i], self.order[j] = self.order[j], self.order[i]
            self.drawn += 1

    def run(self, int64_t start, int64_t stop):
        cdef int64_t i, before = self.updates
        cdef double loss = 0
        with nogil:
            for i in range(max(start, 0), min(stop, self.block.rows.lists)):
                loss += self.visit(self.order[i])
        return self.updates - before, loss

    def averaged(self):
        cdef int64_t f, count = self.block.rows.features
        result = np.empty(count)
        cdef double *out = as_doubles(result, 0)
        cdef double share = 1.0 / self.updates if self.updates else 0
        with nogil:
            for f in range(count):
                out[f] = self.w[f] + self.free[f] * share * (self.start[f] - self.lag[f])
        return result
