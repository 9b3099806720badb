# The vector operations on one list. Each instruction set's module exports this table.
#
# `x` points at the list's first value of its first column, and the next column starts `stride`
# floats on. Reads and writes run over to a whole number of LANES; what is read there is finite.

from libc.stdint cimport int64_t

cdef enum:
    LANES = 16
    TILE = 256  # the rows of a list whose outer products are taken together


ctypedef struct Simd:
    # out = w . x, or out += w . x
    void (*scores)(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, bint add, float *out) noexcept nogil
    # Turns scores into probabilities, with zeros past the end, and returns their log-sum-exp.
    double (*softmax)(float *s, int64_t n) noexcept nogil
    # The same without the division: exp(s - top), their sum, and the top score.
    float (*exponentials)(float *s, int64_t n, float *top) noexcept nogil
    # The same to 1e-4, which is enough for SGD. `top` is the top score if that is known, or else 0.
    float (*rough_exponentials)(float *s, int64_t n, float top) noexcept nogil
    # out[f] = sum of p * x[f], for a p with zeros past the end; `out` has room for width + 3.
    void (*weighted_sums)(const float *x, int64_t stride, int64_t width, int64_t n, const float *p, float *out) noexcept nogil
    # Adds the lower triangle of the sum of p z z^T, z = (x - mean) * scale, to `sums`, on the grid.
    # `scratch` holds (2 * TILE + 1) * width + 3 floats.
    void (*outer_sums)(const float *x, int64_t stride, int64_t width, int64_t n, const float *p, const float *mean, const float *scale, float *scratch, double *sums) noexcept nogil
    # The position of the highest score, the earliest on a tie.
    int64_t (*argmax)(const float *s, int64_t n) noexcept nogil
    # w = keep * w + step * g, with zeros past the end: the weight update.
    void (*update)(float *w, float keep, float step, const float *g, int64_t n) noexcept nogil
    # `scores` and `weighted_sums` for a list stored in 16 bits; see narrow.h.
    void (*narrow_scores)(const float *x, int64_t pairs, int64_t n, const float *w, const float *ahead, float *out) noexcept nogil
    void (*narrow_sums)(const float *x, int64_t pairs, int64_t n, const float *p, const float *ahead, float *out) noexcept nogil
    # s = copy = (s - lowest) * factor with factor = span / (highest - lowest), or 0 if they are all but
    # equal. Returns the factor, and gives the earliest places of the highest and the lowest score.
    float (*stretch)(float *s, int64_t n, float span, float *copy, int64_t *top, int64_t *bottom) noexcept nogil


cdef inline int64_t whole_lanes(int64_t n) noexcept nogil:
    return (n + LANES - 1) // LANES * LANES


cdef inline double on_grid(double x, double unit) noexcept nogil:
    """Rounds to a multiple of unit / 2^24, for a `unit` that is a power of two.

    Sums of such numbers are exact up to unit * 2^29. Every list's share of a sum is rounded so,
    and that is why neither threads nor the division into shards can change a result.
    """
    cdef double shift = 402653184.0 * unit
    return (x + shift) - shift
