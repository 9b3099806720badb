"""A linear layer whose result for one input has the same bits in any batch, on any processor."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memcpy

from .checked cimport *
from .vector cimport LANES, Simd

import numpy as np

from .block import _table, instruction_set


cdef class Layer:
    cdef const Simd *simd
    cdef object memory
    cdef const float *weights  # a row for each unit, with LANES zeros after the last
    cdef const float *biases
    cdef int64_t units, inputs

    def __cinit__(self, weights, biases):
        self.simd = <const Simd *>PyCapsule_GetPointer(_table(instruction_set()), "listnet_fast.Simd")
        self.units, self.inputs = weights.shape
        self.memory = np.concatenate([weights.ravel(), np.zeros(LANES, np.float32)]), biases.copy()
        self.weights = as_floats(self.memory[0], self.units * self.inputs + LANES)
        self.biases = as_floats(self.memory[1], self.units)

    cdef void activate(self, const float *x, int64_t first, int64_t count, float *padded, float *out) noexcept nogil:
        """out = W x + b for `count` units. `padded` has zeros past the inputs, and `out` LANES to spare."""
        cdef int64_t unit
        memcpy(padded, x, self.inputs * sizeof(float))
        self.simd.weighted_sums(self.weights + first * self.inputs, self.inputs, count, self.inputs, padded, out)
        for unit in range(count):
            out[unit] += self.biases[first + unit]

    cdef const float *checked(self, vectors) except? NULL:
        if vectors.shape[1] != self.inputs:
            raise ValueError(f"expected vectors of {self.inputs} values, found {vectors.shape[1]}")
        return as_floats(vectors, len(vectors) * self.inputs)

    def outputs(self, vectors):
        cdef const float *x = self.checked(vectors)
        cdef int64_t count = len(vectors), k
        values, scratch = np.empty(count * self.units + LANES, np.float32), np.zeros(self.inputs + LANES, np.float32)
        cdef float *out = as_floats(values, 0)
        cdef float *padded = as_floats(scratch, 0)
        with nogil:
            for k in range(count):
                self.activate(x + k * self.inputs, 0, self.units, padded, out + k * self.units)
        return values[: count * self.units].reshape(count, self.units)

    def log_softmax(self, vectors, starts, stops, chosen):
        cdef const float *x = self.checked(vectors)
        cdef int64_t count = len(vectors), k
        cdef const int64_t *start = as_indices(starts, count, self.units)
        cdef const int64_t *stop = as_indices(stops, count, self.units + 1)
        cdef const int64_t *unit = as_ints(chosen, count)
        for k in range(count):
            if not start[k] <= unit[k] < stop[k]:
                raise IndexError("a chosen unit is not among those of its softmax")
        values, scratch = np.empty(count), np.zeros(self.inputs + self.units + 2 * LANES, np.float32)
        cdef double *out = as_doubles(values, count)
        cdef float *padded = as_floats(scratch, 0)
        cdef float *s = padded + self.inputs + LANES
        with nogil:
            for k in range(count):
                self.activate(x + k * self.inputs, start[k], stop[k] - start[k], padded, s)
                out[k] = s[unit[k] - start[k]]
                out[k] -= self.simd.softmax(s, stop[k] - start[k])
        return values
