from libc.stdint cimport int32_t, int64_t

from .vector cimport Simd


ctypedef struct Rows:
    # List i is rows start[i] to stop[i] - 1. Row j of column f is at [f * stride + j].
    const Simd *simd
    int64_t lists, longest, stride
    int64_t width         # dense columns
    int64_t features      # dense columns and sparse features together
    int64_t statistics
    const int64_t *start
    const int64_t *stop
    const float *dense
    const float *stats
    const float *gain
    const float *scale    # solvers see dense column f multiplied by scale[f]
    double unit           # the grid unit of sums of statistics
    const int64_t *indptr  # NULL without sparse features
    const int32_t *indices  # counted from 0, so their weights start at `width`
    const float *values


cdef class Block:
    cdef Rows rows
    cdef object arrays

    cdef object raw_weights(self, weights)
    cdef object scratch(self, int64_t count)


cdef inline void add_sparse_scores(const Rows *rows, int64_t index, const float *w, float factor, float *out) noexcept nogil:
    """out += factor * w . x over the sparse features of one list; `w` starts at the first of them."""
    cdef int64_t j, k, start = rows.start[index]
    cdef float total
    if rows.indptr:
        for j in range(start, rows.stop[index]):
            total = 0
            for k in range(rows.indptr[j], rows.indptr[j + 1]):
                total += w[rows.indices[k]] * rows.values[k]
            out[j - start] += factor * total


cdef inline int64_t list_scores(const Rows *rows, int64_t index, const float *w, float *out) noexcept nogil:
    """Writes one list's scores under raw weights, and returns its size."""
    cdef int64_t n = rows.stop[index] - rows.start[index]
    rows.simd.scores(rows.dense + rows.start[index], rows.stride, rows.width, n, w, False, out)
    add_sparse_scores(rows, index, w + rows.width, 1, out)
    return n


cdef void add_weighted_sums(const Rows *rows, int64_t index, const float *p, float *means, double *sums) noexcept nogil
