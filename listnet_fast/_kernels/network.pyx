"""A linear score plus one hidden layer: its choices, and the gradient of the ListNet loss."""

from .block cimport Block, Rows, add_weighted_sums, list_scores
from .checked cimport *
from .simd_tuners cimport TunerSimd, tuner_simd
from .vector cimport on_grid, whole_lanes

import numpy as np


cdef class Forward:
    """Scores one list at a time, and keeps what the gradient needs."""

    cdef Block block
    cdef const TunerSimd *simd
    cdef list arrays
    cdef int64_t units, room
    cdef const float *linear
    cdef const float *hidden  # unit by unit
    cdef const float *bias
    cdef const float *output
    cdef float *score
    cdef float *spare
    cdef float *active        # unit by unit, `room` apart
    cdef float *mean          # of the dense columns

    def __cinit__(self, shard, weights, network):
        self.block, self.simd = shard.block, tuner_simd()
        cdef const Rows *rows = &self.block.rows
        self.units, self.room = len(network.bias), whole_lanes(rows.longest)
        hidden, bias, output = [np.ascontiguousarray(x, np.float32) for x in (network.hidden.T, network.bias, network.output)]
        linear, scratch = self.block.raw_weights(weights), self.block.scratch((2 + self.units) * self.room + rows.width)
        self.arrays = [linear, hidden, bias, output, scratch]
        self.linear, self.hidden = as_floats(linear, 0), as_floats(hidden, self.units * rows.width)
        self.bias, self.output = as_floats(bias, self.units), as_floats(output, self.units)
        self.score = as_floats(scratch, 0)
        self.spare, self.active = self.score + self.room, self.score + 2 * self.room
        self.mean = self.active + self.units * self.room

    cdef int64_t run(self, int64_t index) noexcept nogil:
        cdef const Rows *rows = &self.block.rows
        cdef const float *x = rows.dense + rows.start[index]
        cdef int64_t h, f, j, n = list_scores(rows, index, self.linear, self.score)
        cdef float offset
        for j in range(whole_lanes(n)):
            self.spare[j] = 1.0 / n if j < n else 0
        rows.simd.weighted_sums(x, rows.stride, rows.width, n, self.spare, self.mean)
        self.simd.many_scores(x, rows.stride, rows.width, n, self.hidden, self.units, self.active, self.room)
        for h in range(self.units):
            offset = self.bias[h]
            for f in range(rows.width):
                offset -= self.hidden[h * rows.width + f] * self.mean[f]
            self.simd.softsign(self.active + h * self.room, n, offset)
        rows.simd.scores(self.active, self.room, self.units, n, self.output, True, self.score)
        return n


def network_choices(shard, weights, network):
    cdef Forward forward = Forward(shard, weights, network)
    cdef const Rows *rows = &forward.block.rows
    chosen = np.empty(rows.lists, np.int64)
    cdef int64_t *out = as_ints(chosen, 0)
    cdef int64_t i
    with nogil:
        for i in range(rows.lists):
            out[i] = rows.start[i] + rows.simd.argmax(forward.score, forward.run(i))
    return chosen


def network_loss(shard, weights, network, float inverse_temperature):
    cdef Forward forward = Forward(shard, weights, network)
    cdef const Rows *rows = &forward.block.rows
    cdef int64_t i, h, f, n, units = forward.units, width = rows.width
    sums, scratch = np.zeros(1 + rows.features + (width + 2) * units), forward.block.scratch(max(width, units))
    cdef double *out = as_doubles(sums, 0)
    cdef double *by_hidden = out + 1 + rows.features
    cdef double *by_bias = by_hidden + width * units
    cdef double *by_output = by_bias + units
    cdef float *part = as_floats(scratch, 0)
    cdef float *slope = forward.score
    cdef float *target = forward.spare
    cdef float *active
    cdef float expected
    cdef double total
    with nogil:
        for i in range(rows.lists):
            n = forward.run(i)
            rows.simd.scores(rows.gain + rows.start[i], 0, 1, n, &inverse_temperature, False, target)
            rows.simd.softmax(target, n)
            rows.simd.weighted_sums(slope, 0, 1, n, target, &expected)
            out[0] += on_grid(rows.simd.softmax(slope, n) - expected, 1)
            rows.simd.update(slope, 1, -1, target, n)
            add_weighted_sums(rows, i, slope, part, out + 1)
            rows.simd.weighted_sums(forward.active, forward.room, units, n, slope, part)
            for h in range(units):
                by_output[h] += on_grid(part[h], 1)
            for h in range(units):
                active = forward.active + h * forward.room
                total = <double>forward.simd.softsign_slopes(active, n, slope) * forward.output[h]
                by_bias[h] += on_grid(total, 1)
                rows.simd.weighted_sums(rows.dense + rows.start[i], rows.stride, width, n, active, part)
                for f in range(width):
                    by_hidden[f * units + h] += on_grid((<double>part[f] * forward.output[h] - total * forward.mean[f]) * rows.scale[f], 1)
    return sums
