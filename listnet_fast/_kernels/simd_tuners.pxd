# The vector operations that only MERT, MIRA and the network use, with the conventions of vector.pxd.
#
# These tuners wait for memory more than they compute, so an operation with an `ahead` also fetches
# the list that comes next into cache.

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint32_t


ctypedef struct Change:
    # On one side of a line search's step 0: at this distance a list's choice goes from one row to another.
    float distance
    uint32_t inner, outer


ctypedef struct TunerSimd:
    # out = w . x. Fetches as many rows of the columns at `ahead`.
    void (*scores)(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, const float *ahead, float *out) noexcept nogil
    # The same for `count` weight vectors, `width` apart, whose scores are written `pitch` apart.
    void (*many_scores)(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, int64_t count, float *out, int64_t pitch) noexcept nogil
    # a = z / (1 + |z|) for z = a + offset, with zeros past the end.
    void (*softsign)(float *a, int64_t n, float offset) noexcept nogil
    # a = p * da/dz for such an a, and a p with zeros past the end. Returns their sum.
    float (*softsign_slopes)(float *a, int64_t n, const float *p) noexcept nogil
    # out[j] = BLEU(background + statistics j) / 100 * their reference length, for ten columns of
    # statistics that are n apart. False, with nothing of use in `out`, if the background is small.
    bint (*bleu_gains)(const double *background, const float *statistics, int64_t n, double *out) noexcept nogil
    # out[j] = the number of scores above s[j], in n^2 / LANES steps. Fetches n rows of the columns
    # at `ahead`.
    void (*ranks)(const float *s, int64_t n, const float *ahead, int64_t stride, int64_t width, int32_t *out) noexcept nogil
    # For LANES directions at once, drops most lines s + t * slope that are nowhere the highest.
    # `order` has the rows by falling score. The first and the contenders are written to `kept`, and
    # their number is returned. Bit k of sides[j] is set if kept[j] contends in direction k for t > 0,
    # and bit LANES + k for t < 0. Fetches the n rows of slopes that follow.
    int64_t (*contenders)(const float *s, const float *slopes, const int32_t *order, int64_t n, int32_t *kept, uint32_t *sides) noexcept nogil
    # Each change is the outer row of `table` less the inner. Its bucket of `sums` has two vectors:
    # it is added to the first, and its positive parts to the second. Lanes past `width` mean nothing.
    void (*bucket_sums)(const Change *changes, const int32_t *buckets, int64_t n, const float *table, int64_t width, float *sums) noexcept nogil


cdef inline const TunerSimd *tuner_simd() except NULL:
    from .block import _table, instruction_set

    return <const TunerSimd *>PyCapsule_GetPointer(_table(instruction_set(), "TUNER_TABLE"), "listnet_fast.TunerSimd")
