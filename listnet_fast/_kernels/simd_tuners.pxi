# The end of simd.pxi. simd_tuners.pxd says what each operation does.

from libc.math cimport exp, fabs, fabsf, sqrt

from .simd_tuners cimport Change, TunerSimd


cdef extern from * nogil:
    int lowest_bit "__builtin_ctz"(uint32_t bits)


cdef void fetching_scores(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, const float *ahead, float *out) noexcept nogil:
    cdef int64_t j, f, next_row
    cdef Lanes low, high, weight
    for j from 0 <= j < n by 2 * LANES:  # two vectors at a time; a last one alone is taken twice
        low, high, next_row = splat(0), splat(0), j + LANES * (j + LANES < n)
        for f in range(width):
            prefetch(ahead + f * stride + j + LANES // 2)
            prefetch(ahead + f * stride + next_row + LANES // 2)
            weight = splat(w[f])
            low = mul_add(weight, load(x + f * stride + j), low)
            high = mul_add(weight, load(x + f * stride + next_row), high)
        store(out + j, low)
        store(out + next_row, high)


cdef void many_scores(const float *x, int64_t stride, int64_t width, int64_t n, const float *w, int64_t count, float *out, int64_t pitch) noexcept nogil:
    cdef int64_t k = 0, j, f
    cdef Lanes a, b, c, d, column
    while k + 4 <= count:  # four at a time, so that a column is loaded once for them
        for j from 0 <= j < n by LANES:
            a = b = c = d = splat(0)
            for f in range(width):
                column = load(x + f * stride + j)
                a = mul_add(splat(w[k * width + f]), column, a)
                b = mul_add(splat(w[(k + 1) * width + f]), column, b)
                c = mul_add(splat(w[(k + 2) * width + f]), column, c)
                d = mul_add(splat(w[(k + 3) * width + f]), column, d)
            store(out + k * pitch + j, a)
            store(out + (k + 1) * pitch + j, b)
            store(out + (k + 2) * pitch + j, c)
            store(out + (k + 3) * pitch + j, d)
        k += 4
    for k in range(k, count):
        scores(x, stride, width, n, w + k * width, False, out + k * pitch)


cdef void softsign(float *a, int64_t n, float offset) noexcept nogil:
    cdef int64_t last = (n - 1) // LANES * LANES, j
    cdef float z
    for j in range(last + LANES):
        z = a[j] + offset
        a[j] = z / (<float>1 + fabsf(z))
    store(a + last, first(load(a + last), n - last, 0))


cdef float softsign_slopes(float *a, int64_t n, const float *p) noexcept nogil:
    # da/dz = (1 - |a|)^2
    cdef int64_t j
    cdef Lanes x, total = splat(0)
    for j from 0 <= j < n by LANES:
        x = load(a + j)
        x = sub(splat(1), larger(x, sub(splat(0), x)))
        x = mul(mul(x, x), load(p + j))
        store(a + j, x)
        total = add(total, x)
    return sum_of(total)


cdef bint bleu_gains(const double *background, const float *statistics, int64_t n, double *out) noexcept nogil:
    # The brevity penalty is exp(e), with e = min(1 - reference length / length, 0). Beside a large
    # background every e is close to the first, so a short series gives exp(e - first e).
    cdef const float *s = statistics
    cdef double b[10]
    cdef int64_t j, far = 0
    for j in range(10):
        if not background[j] > 1e-30:
            return False
        b[j] = background[j]
    cdef double origin = min(1 - (b[1] + s[n]) / (b[0] + s[0]), 0.0), penalty = exp(origin), d, matches, totals
    for j in range(n):
        d = min(1 - (b[1] + s[n + j]) / (b[0] + s[j]), 0.0) - origin
        far += fabs(d) > 0.01  # the series is good to 2e-15 up to there
        matches = (b[2] + s[2 * n + j]) * (b[3] + s[3 * n + j]) * ((b[4] + s[4 * n + j]) * (b[5] + s[5 * n + j]))
        totals = (b[6] + s[6 * n + j]) * (b[7] + s[7 * n + j]) * ((b[8] + s[8 * n + j]) * (b[9] + s[9 * n + j]))
        d = 1 + d * (1 + d * (1.0 / 2 + d * (1.0 / 6 + d * (1.0 / 24 + d * (1.0 / 120)))))
        out[j] = penalty * d * (b[1] + s[n + j]) * sqrt(sqrt(matches / totals))
    return not far


cdef void ranks(const float *s, int64_t n, const float *ahead, int64_t stride, int64_t width, int32_t *out) noexcept nogil:
    cdef int64_t j, k
    cdef Lanes low, high, low_counts, high_counts, other
    for j from 0 <= j < n by 2 * LANES:
        for k in range(width):
            prefetch(ahead + k * stride + j + LANES)
            prefetch(ahead + k * stride + j + 2 * LANES)
        low, low_counts, high_counts = load(s + j), splat(0), splat(0)
        if j + LANES < n:
            high = load(s + j + LANES)
            for k in range(n):
                other = splat(s[k])
                low_counts, high_counts = count_above(low_counts, other, low), count_above(high_counts, other, high)
            store(<float *>out + j + LANES, high_counts)
        else:
            for k in range(n):
                low_counts = count_above(low_counts, splat(s[k]), low)
        store(<float *>out + j, low_counts)


cdef inline int64_t with_a_side(const int32_t *rows, uint32_t *sides, int64_t n, int32_t *kept) noexcept nogil:
    """Closes up `sides` and `rows` past their first entry, to those that have a side."""
    cdef int64_t start, j, count = 1
    cdef uint32_t mask
    for start from 1 <= start < n by 32:
        mask = 0
        for j in range(min(start + 32, n) - 1, start - 1, -1):
            mask = 2 * mask + (sides[j] != 0)
        while mask:
            j = start + lowest_bit(mask)
            kept[count], sides[count] = rows[j], sides[j]
            count += 1
            mask &= mask - 1
    return count


cdef int64_t contenders(const float *s, const float *slopes, const int32_t *order, int64_t n, int32_t *kept, uint32_t *sides) noexcept nogil:
    cdef int64_t j
    cdef Lanes x, zero = splat(0), top = load(slopes + LANES * order[0])
    cdef Lanes right = top, left = sub(zero, top)
    kept[0] = order[0]
    # A contender is steeper than every line with a higher score.
    for j in range(1, n):
        prefetch(slopes + LANES * (n + j))
        x = load(slopes + LANES * order[j])
        sides[j] = above(x, right) | above(sub(zero, x), left) << LANES
        right, left = larger(right, x), larger(left, sub(zero, x))
    n = with_a_side(order, sides, n, kept)
    # It also crosses the top line before every line with a lower score does. x is one over the step
    # at which it crosses, and the margin allows for rounding.
    cdef float behind
    cdef Lanes margin = splat(0.99999)
    right = left = zero
    for j in range(n - 1, 0, -1):
        behind = s[order[0]] - s[kept[j]]
        if not behind > 1e-20:
            break
        x = mul(sub(load(slopes + LANES * kept[j]), top), splat(1 / behind))
        sides[j] &= ~(above(right, x) | above(left, sub(zero, x)) << LANES)
        right, left = larger(right, mul(x, margin)), larger(left, mul(sub(zero, x), margin))
    return with_a_side(kept, sides, n, kept)


cdef void bucket_sums(const Change *changes, const int32_t *buckets, int64_t n, const float *table, int64_t width, float *sums) noexcept nogil:
    cdef int64_t j
    cdef Lanes difference
    cdef float *net
    cdef const Change *ahead
    for j in range(n):
        ahead = changes + min(j + 24, n - 1)
        prefetch(table + ahead.inner * width)
        prefetch(table + ahead.outer * width)
        prefetch(table + ahead.outer * width + LANES - 1)
        difference = sub(load(table + changes[j].outer * width), load(table + changes[j].inner * width))
        net = sums + buckets[j] * 2 * LANES
        store(net, add(load(net), difference))
        store(net + LANES, add(load(net + LANES), larger(difference, splat(0))))


cdef TunerSimd tuner_table = TunerSimd(fetching_scores, many_scores, softsign, softsign_slopes, bleu_gains, ranks, contenders, bucket_sums)
TUNER_TABLE = PyCapsule_New(&tuner_table, "listnet_fast.TunerSimd", NULL)
