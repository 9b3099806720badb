# Softmax, gradient sums and the weight update: one source, compiled once per instruction set.
# vector.pxd says what each operation does.

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint32_t

from .vector cimport LANES, TILE, Simd, on_grid


cdef extern from "lanes.h" nogil:
    """
    /* Lanes stay in registers only if every helper is inlined. */
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline, unused))
    """
    ctypedef struct Lanes "lf_lanes":
        pass

    Lanes splat "lf_splat"(float x)
    Lanes load "lf_load"(const float *p)
    void prefetch "__builtin_prefetch"(const void *address)
    void store "lf_store"(float *p, Lanes a)
    Lanes add "lf_add"(Lanes a, Lanes b)
    Lanes sub "lf_sub"(Lanes a, Lanes b)
    Lanes mul "lf_mul"(Lanes a, Lanes b)
    Lanes mul_add "lf_mul_add"(Lanes a, Lanes b, Lanes c)
    Lanes larger "lf_max"(Lanes a, Lanes b)
    Lanes where_above "lf_where_above"(Lanes a, Lanes b, Lanes then, Lanes otherwise)
    uint32_t above "lf_above"(Lanes a, Lanes b)
    Lanes count_above "lf_count_above"(Lanes counts, Lanes a, Lanes b)
    Lanes positions "lf_positions"()
    Lanes power_of_two "lf_power_of_two"(Lanes shifted)
    float sum_of "lf_sum"(Lanes a)
    void sum_four "lf_sum_four"(Lanes a, Lanes b, Lanes c, Lanes d, float *out)
    float largest "lf_largest"(Lanes a)


cdef extern from "narrow.h" nogil:
    void narrow_scores "lf_narrow_scores"(const float *x, int64_t pairs, int64_t n, const float *w, const float *ahead, float *out) noexcept
    void narrow_sums "lf_narrow_sums"(const float *x, int64_t pairs, int64_t n, const float *p, const float *ahead, float *out) noexcept


cdef inline Lanes first(Lanes a, int64_t count, float fill) noexcept nogil:
    """The first `count` lanes of a, and `fill` in the others."""
    return where_above(splat(count), positions(), a, splat(fill))


cdef inline Lanes exp_negative(Lanes x) noexcept nogil:
    """exp(x) for x <= 0, to 2e-7. Below -40 it is 0, which keeps slow subnormal numbers out."""
    # x = k ln 2 + r, so exp(x) = 2^k exp(r). ln 2 comes in two parts, the first short enough
    # for its product with k to be exact.
    cdef Lanes rounder = splat(12582912.0)
    cdef Lanes shifted = mul_add(x, splat(1.44269504), rounder)
    cdef Lanes k = sub(shifted, rounder)
    cdef Lanes r = mul_add(k, splat(-1.42860682e-6), mul_add(k, splat(-0.693145751953125), x))
    cdef Lanes square = mul(r, r)
    cdef Lanes series = mul_add(square, splat(1.0 / 720), mul_add(r, splat(1.0 / 120), splat(1.0 / 24)))
    series = mul_add(square, series, mul_add(r, splat(1.0 / 6), splat(0.5)))
    series = mul_add(square, series, add(r, splat(1)))
    return where_above(x, splat(-40), mul(series, power_of_two(shifted)), splat(0))


# Columns are more streams than a processor follows by itself, so rows this far on are asked for.
# With very many columns those rows would leave the cache unused, so later columns are asked for.
cdef enum:
    AHEAD = 64
    MANY_COLUMNS = 64
    COLUMNS_AHEAD = 24


cdef void scores(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, bint adding, float *out) noexcept nogil:
    cdef int64_t j = 0, f, ahead = AHEAD if width <= MANY_COLUMNS else COLUMNS_AHEAD * stride + LANES - 1
    cdef Lanes low, high, weight
    while j + LANES < n:  # two vectors at a time, so that one's additions overlap the other's
        low = load(out + j) if adding else splat(0)
        high = load(out + j + LANES) if adding else splat(0)
        for f in range(width):
            prefetch(x + f * stride + j + ahead)
            prefetch(x + f * stride + j + ahead + LANES)
            weight = splat(w[f])
            low = mul_add(weight, load(x + f * stride + j), low)
            high = mul_add(weight, load(x + f * stride + j + LANES), high)
        store(out + j, low)
        store(out + j + LANES, high)
        j += 2 * LANES
    if j < n:
        low = load(out + j) if adding else splat(0)
        for f in range(width):
            prefetch(x + f * stride + j + ahead)
            low = mul_add(splat(w[f]), load(x + f * stride + j), low)
        store(out + j, low)


cdef inline float highest(const float *s, int64_t n) noexcept nogil:
    cdef int64_t last = (n - 1) // LANES * LANES, j
    cdef Lanes top = first(load(s + last), n - last, -INFINITY)
    for j from 0 <= j < last by LANES:
        top = larger(top, load(s + j))
    return largest(top)


cdef float exponentials(float *s, int64_t n, float *top_score) noexcept nogil:
    cdef int64_t last = (n - 1) // LANES * LANES, j
    cdef float top = highest(s, n)
    top_score[0] = top
    cdef Lanes part, total = exp_negative(first(sub(load(s + last), splat(top)), n - last, -100))
    store(s + last, total)
    for j from 0 <= j < last by LANES:
        part = exp_negative(sub(load(s + j), splat(top)))
        store(s + j, part)
        total = add(total, part)
    return sum_of(total)


cdef inline Lanes rough_exp_negative(Lanes x) noexcept nogil:
    """exp(x) for x <= 0, to 1e-4, and no less than 2^-57."""
    # x = (k + r) ln 2, so exp(x) = 2^k 2^r. The cubic is fitted to 2^r between -1/2 and 1/2.
    x = larger(mul(x, splat(1.44269504)), splat(-57))
    cdef Lanes rounder = splat(12582912.0), shifted = add(x, rounder), r = sub(x, sub(shifted, rounder))
    cdef Lanes low = mul_add(r, splat(0.693276448), splat(0.999928763)), high = mul_add(r, splat(0.0550891058), splat(0.242607064))
    return mul(mul_add(mul(r, r), high, low), power_of_two(shifted))


cdef float rough_exponentials(float *s, int64_t n, float top) noexcept nogil:
    cdef int64_t last = (n - 1) // LANES * LANES, j
    cdef Lanes part, shift = splat(top or highest(s, n))
    cdef Lanes total = first(rough_exp_negative(sub(load(s + last), shift)), n - last, 0)
    store(s + last, total)
    for j from 0 <= j < last by LANES:
        part = rough_exp_negative(sub(load(s + j), shift))
        store(s + j, part)
        total = add(total, part)
    return sum_of(total)


cdef double softmax(float *s, int64_t n) noexcept nogil:
    # log sum exp(s) = top + log sum exp(s - top), in which no exponent is positive
    cdef int64_t j
    cdef float top, mass = exponentials(s, n, &top)
    for j from 0 <= j < n by LANES:
        store(s + j, mul(load(s + j), splat(1 / mass)))
    return top + log(mass)


cdef void weighted_sums(const float *x, int64_t stride, int64_t width, int64_t n, const float *p, float *out) noexcept nogil:
    cdef int64_t f = 0, j
    cdef Lanes a, b, c, d, weight
    cdef const float *column
    while f + 1 < width:  # four columns at a time; two or three at the end repeat the last one
        column = x + f * stride
        a = b = c = d = splat(0)
        for j from 0 <= j < n by LANES:
            weight = load(p + j)
            a = mul_add(weight, load(column + j), a)
            b = mul_add(weight, load(column + stride + j), b)
            c = mul_add(weight, load(x + min(f + 2, width - 1) * stride + j), c)
            d = mul_add(weight, load(x + min(f + 3, width - 1) * stride + j), d)
        sum_four(a, b, c, d, out + f)
        f += 4
    if f < width:
        a = splat(0)
        for j from 0 <= j < n by LANES:
            a = mul_add(load(p + j), load(x + f * stride + j), a)
        out[f] = sum_of(a)


cdef void outer_sums(const float *x, int64_t stride, int64_t width, int64_t n, const float *p, const float *mean, const float *scale, float *scratch, double *sums) noexcept nogil:
    cdef int64_t start, rows, pitch, f, g, j
    cdef float *centred = scratch
    cdef float *weighted = scratch + TILE * width
    cdef float *row = scratch + 2 * TILE * width
    cdef Lanes z
    for start from 0 <= start < n by TILE:
        rows = min(<int64_t>TILE, n - start)
        pitch = (rows + LANES - 1) // LANES * LANES
        for f in range(width):
            for j from 0 <= j < rows by LANES:
                z = mul(sub(load(x + f * stride + start + j), splat(mean[f])), splat(scale[f]))
                store(centred + f * pitch + j, z)
                store(weighted + f * pitch + j, mul(z, load(p + start + j)))
        for f in range(width):
            weighted_sums(centred, pitch, f + 1, rows, weighted + f * pitch, row)
            for g in range(f + 1):
                sums[f * width + g] += on_grid(row[g], 1)


cdef int64_t argmax(const float *s, int64_t n) noexcept nogil:
    cdef int64_t j
    cdef Lanes top = splat(highest(s, n)), none = splat(-INFINITY), earliest = none
    for j from 0 <= j < n by LANES:  # positions are negated, so the largest is the earliest
        earliest = larger(earliest, where_above(top, load(s + j), none, sub(splat(-j), positions())))
    cdef float position = -largest(earliest)
    return <int64_t>position if position < n else 0


cdef void update(float *w, float keep, float step, const float *g, int64_t n) noexcept nogil:
    cdef int64_t j
    cdef Lanes moved
    for j from 0 <= j < n by LANES:
        moved = mul_add(splat(step), load(g + j), mul(splat(keep), load(w + j)))
        store(w + j, moved if j + LANES <= n else first(moved, n - j, 0))


cdef float stretch(float *s, int64_t n, float span, float *copy, int64_t *top, int64_t *bottom) noexcept nogil:
    cdef int64_t last = (n - 1) // LANES * LANES, j
    cdef Lanes zero = splat(0), none = splat(-INFINITY), x = load(s + last), places
    cdef Lanes high = first(x, n - last, -INFINITY), negated_low = first(sub(zero, x), n - last, -INFINITY)
    for j from 0 <= j < last by LANES:
        x = load(s + j)
        high, negated_low = larger(high, x), larger(negated_low, sub(zero, x))
    cdef float highest = largest(high), lowest = -largest(negated_low)
    cdef float factor = span / (highest - lowest) if highest - lowest > 1e-30 else 0
    high = negated_low = none  # now the places of the two, negated so that the earliest is largest
    for j from 0 <= j < n by LANES:
        x, places = load(s + j), sub(splat(-j), positions())
        high = larger(high, where_above(splat(highest), x, none, places))
        negated_low = larger(negated_low, where_above(x, splat(lowest), none, places))
        x = mul(sub(x, splat(lowest)), splat(factor))
        x = x if j < last else first(x, n - last, 0)
        store(s + j, x)
        store(copy + j, x)
    top[0], bottom[0] = <int64_t>min(-largest(high), n - 1), <int64_t>min(-largest(negated_low), n - 1)
    return factor


cdef Simd table = Simd(scores, softmax, exponentials, rough_exponentials, weighted_sums, outer_sums, argmax, update, narrow_scores, narrow_sums, stretch)
TABLE = PyCapsule_New(&table, "listnet_fast.Simd", NULL)

include "simd_tuners.pxi"
