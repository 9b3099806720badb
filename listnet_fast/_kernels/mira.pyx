"""Epochs of k-best batch MIRA (Cherry and Foster, 2012), on the features' own scale."""

cimport cython
from libc.math cimport fabs

from .block cimport Block, Rows, add_sparse_scores
from .checked cimport *
from .draws cimport below, draw
from .formula cimport LF_MAX_STATISTICS, Formula, as_formula, formula_value, is_bleu
from .simd_tuners cimport TunerSimd, tuner_simd
from .vector cimport LANES, whole_lanes

import numpy as np

from .alike import distinct_rows


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void *address)


cdef double SAFE_RATIO = 5  # under safe_hope the model score counts at most this many gains


def _kinds_by_list(shard):
    """The arrays `kinds`, `kind_of` and `kind_bounds` of `Mira`."""
    table = np.ascontiguousarray(shard.stats.T)
    cuts = np.unique(np.concatenate([[0, len(table)], shard.start, shard.stop]))
    numbers, firsts, kind_cuts = distinct_rows(table, cuts)
    cdef int64_t width = table.shape[1], i, j, k, count
    kinds = np.empty(len(firsts) * width, np.float32)
    cdef const float *statistics = as_floats(table, 0)
    cdef const int64_t *first = as_ints(firsts, 0)
    cdef const int64_t *cut = as_ints(kind_cuts, 0)
    cdef float *out = as_floats(kinds, 0)
    for i in range(len(cuts) - 1):
        count = cut[i + 1] - cut[i]
        for j in range(count):
            for k in range(width):
                out[cut[i] * width + k * count + j] = statistics[first[cut[i] + j] * width + k]
    kind_of = (numbers - np.repeat(kind_cuts[: len(cuts) - 1], np.diff(cuts))).astype(np.int32)
    return kinds, kind_of, kind_cuts[np.searchsorted(cuts, np.stack([shard.start, shard.stop], axis=1))]


@cython.final
cdef class Mira:
    # Hypotheses with equal statistics are of one kind and share a gain, which is computed once.
    cdef Block block
    cdef const TunerSimd *simd
    cdef list arrays
    cdef const float *kinds        # list by list, one column for each statistic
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
    cdef bint is_bleu, shuffle, model_background, safe_hope

    def __cinit__(self, shard, weights, free, formula, double factor, int64_t length, options, seed):
        self.block, self.simd = shard.block, tuner_simd()
        cdef const Rows *rows = &self.block.rows
        cdef int64_t k, room = whole_lanes(rows.longest)
        if not -1 <= length < rows.statistics <= LF_MAX_STATISTICS:
            raise ValueError("the statistics do not fit the metric")
        kinds, kind_of, bounds = _kinds_by_list(shard)
        state, rounded = np.zeros((4, rows.features)), self.block.scratch(rows.features)
        state[:2] = rounded[: rows.features] = weights
        gains, scratch, order = np.empty(room), self.block.scratch(3 * room), np.arange(rows.lists)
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
        self.is_bleu = is_bleu(&self.formula) and length == 1
        self.max_step, self.decay, self.shuffle = options.max_step, options.decay, options.shuffle
        self.model_background, self.safe_hope = options.model_background, options.safe_hope
        self.seed = draw(seed % 2**64, 0)

    cdef inline int64_t kind_count(self, int64_t index) noexcept nogil:
        return self.kind_bounds[2 * index + 1] - self.kind_bounds[2 * index]

    cdef inline const float *kinds_of(self, int64_t index) noexcept nogil:
        return self.kinds + self.kind_bounds[2 * index] * self.block.rows.statistics

    cdef inline void add_statistics(self, int64_t index, int64_t kind, double *total) noexcept nogil:
        cdef const float *kinds = self.kinds_of(index)
        cdef int64_t k, count = self.kind_count(index)
        for k in range(self.block.rows.statistics):
            total[k] += kinds[k * count + kind]

    cdef void find_gains(self, int64_t index) noexcept nogil:
        """The metric of the background with each hypothesis added, times their size."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t j, k, count = self.kind_count(index)
        cdef const int32_t *kind_of = self.kind_of + rows.start[index]
        cdef double total[LF_MAX_STATISTICS]
        cdef double *gain = self.kind_gain
        cdef double factor = 100 * self.factor
        if not (self.is_bleu and self.simd.bleu_gains(self.background, self.kinds_of(index), count, gain)):
            factor = self.factor
            for j in range(count):
                for k in range(rows.statistics):
                    total[k] = self.background[k]
                self.add_statistics(index, j, total)
                gain[j] = formula_value(&self.formula, total) * (total[self.length] if self.length >= 0 else self.sentences + 1)
        cdef double origin = gain[0]  # gains are large and close together
        cdef float *relative = self.mixed
        for j in range(count):
            relative[j] = factor * (gain[j] - origin)
            gain[j] *= factor
        for j in range(rows.stop[index] - rows.start[index]):
            self.gain[j] = relative[kind_of[j]]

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

    cdef double visit(self, int64_t index, int64_t following) noexcept nogil:
        """Learns from one list while the following comes into cache. Returns the loss it acted on."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t k, start = rows.start[index], n = rows.stop[index] - start
        self.simd.scores(rows.dense + start, rows.stride, rows.width, n, self.rounded, rows.dense + rows.start[following], self.score)
        add_sparse_scores(rows, index, self.rounded + rows.width, 1, self.score)
        self.find_gains(index)
        for k from 0 <= k < self.kind_count(following) * rows.statistics by LANES:
            prefetch(self.kinds_of(following) + k)
        for k from rows.start[following] <= k < rows.stop[following] by LANES:
            prefetch(self.kind_of + k)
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
            self.background[k] *= self.decay
        self.add_statistics(index, kind, self.background)
        self.sentences = self.decay * self.sentences + 1
        return loss

    def reorder(self):
        cdef int64_t i, j
        for i in range(self.block.rows.lists - 1 if self.shuffle else 0, 0, -1):
            j = below(draw(self.seed, self.drawn) >> 32, i + 1)
            self.order[i], self.order[j] = self.order[j], self.order[i]
            self.drawn += 1

    def run(self, int64_t start, int64_t stop):
        cdef int64_t i, before = self.updates, lists = self.block.rows.lists
        cdef double loss = 0
        with nogil:
            for i in range(max(start, 0), min(stop, lists)):
                loss += self.visit(self.order[i], self.order[min(i + 1, lists - 1)])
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

    def chosen_sums(self, weights):
        cdef const Rows *rows = &self.block.rows
        cdef int64_t count = len(weights), room = whole_lanes(rows.longest), i, k, n, row
        if weights.shape != (count, rows.features):
            raise ValueError("the weights do not fit the lists")
        dense, sparse = [np.ascontiguousarray(x, np.float32) for x in np.split(weights, [rows.width], axis=1)]
        sums, scratch = np.zeros((count, rows.statistics)), self.block.scratch(count * room)
        cdef const float *dense_w = as_floats(dense, 0)
        cdef const float *sparse_w = as_floats(sparse, 0)
        cdef float *score = as_floats(scratch, 0)
        cdef double *out = as_doubles(sums, 0)
        with nogil:
            for i in range(rows.lists):
                n = rows.stop[i] - rows.start[i]
                self.simd.many_scores(rows.dense + rows.start[i], rows.stride, rows.width, n, dense_w, count, score, room)
                for k in range(count):
                    add_sparse_scores(rows, i, sparse_w + k * (rows.features - rows.width), 1, score + k * room)
                    row = rows.start[i] + rows.simd.argmax(score + k * room, n)
                    self.add_statistics(i, self.kind_of[row], out + k * rows.statistics)
        return sums
