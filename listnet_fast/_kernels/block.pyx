"""A shard's arrays, checked once and bound to the vector operations of one instruction set."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from .checked cimport *
from .vector cimport LANES, on_grid

import os
from functools import cache
from importlib import import_module

import numpy as np

from ..errors import InputError


cdef extern from "cpu.h":
    const char *LF_BASELINE
    bint lf_has_avx2()
    bint lf_has_avx512()

PADDING = LANES


def instruction_sets():
    return [LF_BASELINE.decode()] + ["avx2"] * (lf_has_avx2() != 0) + ["avx512"] * (lf_has_avx512() != 0)


def instruction_set():
    usable = instruction_sets()
    name = os.environ.get("LISTNET_FAST_SIMD") or usable[len(usable) - 1]
    if name not in usable:
        raise InputError(f"LISTNET_FAST_SIMD is {name}, but this processor offers {', '.join(usable)}")
    return name


@cache
def _table(name, table="TABLE"):
    return getattr(import_module(f"{__package__}.simd_{'base' if name == LF_BASELINE.decode() else name}"), table)


cdef class Block:
    def __cinit__(self, shard):
        cdef Rows *rows = &self.rows
        cdef int64_t i, count, entries
        rows.simd = <const Simd *>PyCapsule_GetPointer(_table(instruction_set()), "listnet_fast.Simd")
        scale = np.ascontiguousarray(shard.scale, np.float32)
        self.arrays = (shard.start, shard.stop, shard.dense, shard.stats, shard.gain, shard.sparse, scale)
        rows.width, rows.stride = shard.dense.shape
        rows.features = rows.width
        rows.statistics = len(shard.stats)
        if shard.stats.shape != (rows.statistics, rows.stride):
            raise ValueError("features and statistics differ in their number of rows")
        rows.dense = as_floats(shard.dense, rows.width * rows.stride)
        rows.stats = as_floats(shard.stats, rows.statistics * rows.stride)
        rows.gain = as_floats(shard.gain, rows.stride)
        rows.scale = as_floats(scale, rows.width)
        rows.unit = shard.unit
        count = rows.stride - LANES
        rows.lists = len(shard.start)
        rows.start = as_indices(shard.start, rows.lists, count)
        rows.stop = as_indices(shard.stop, rows.lists, count + 1)
        for i in range(rows.lists):
            if rows.stop[i] <= rows.start[i]:
                raise ValueError("a list has no hypothesis")
            rows.longest = max(rows.longest, rows.stop[i] - rows.start[i])
        if shard.sparse is not None:
            entries = len(shard.sparse.indices)
            rows.indptr = as_offsets(shard.sparse.indptr, count, entries)
            rows.indices = as_code_indices(shard.sparse.indices, entries, shard.sparse.width)
            rows.values = as_floats(shard.sparse.values, entries)
            rows.features += shard.sparse.width

    cdef object raw_weights(self, weights):
        """The solvers' weights, as float32 weights on the stored values."""
        cdef const double *given = as_doubles(weights, self.rows.features)
        raw = np.empty(self.rows.features, np.float32)
        cdef float *out = as_floats(raw, self.rows.features)
        cdef int64_t f
        for f in range(self.rows.width):
            out[f] = given[f] * self.rows.scale[f]
        for f in range(self.rows.width, self.rows.features):
            out[f] = given[f]
        return raw

    cdef object scratch(self, int64_t count):
        """Zeroed floats: `count` of them from the start of a cache line, and room to run over."""
        memory = np.zeros(count + 3 * LANES, np.float32)
        cdef int64_t skipped = -<size_t>as_floats(memory, 0) // sizeof(float) % LANES
        return memory[skipped : skipped + count + 2 * LANES]


cdef void add_weighted_sums(const Rows *rows, int64_t index, const float *p, float *means, double *sums) noexcept nogil:
    """sums += the sum of p * x over one list, scaled and on the grid. `means` gets the raw dense part."""
    cdef int64_t f, j, k, start = rows.start[index]
    cdef double weight
    rows.simd.weighted_sums(rows.dense + start, rows.stride, rows.width, rows.stop[index] - start, p, means)
    for f in range(rows.width):
        sums[f] += on_grid(<double>means[f] * rows.scale[f], 1)
    if rows.indptr:
        sums += rows.width
        for j in range(start, rows.stop[index]):
            weight = p[j - start]
            if weight != 0:
                for k in range(rows.indptr[j], rows.indptr[j + 1]):
                    sums[rows.indices[k]] += on_grid(weight * rows.values[k], 1)
