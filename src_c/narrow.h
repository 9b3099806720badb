/* Scores and weighted sums of one list whose values are stored in 16 bits.

   For each LF_LANES rows there is one vector per pair of columns, with a row's two values side by
   side. The other factors are rounded to 16 bits too, so the sums are exact integers, and every
   instruction set gives the same bits. Each function fetches half as many bytes at `ahead`. */
#ifndef LF_NARROW_H
#define LF_NARROW_H

#include "lanes.h"

/* So many pairs, or so many rows, are summed together. The sizes of their rounded factors add up to
   about LF_WHOLE, and no value is larger than that, so no sum overflows. */
#define LF_PAIRS 8
#define LF_NARROW_ROWS 128
#define LF_WHOLE 32000.0f

#if defined(__AVX2__)
#define LF_WORDS 8
#define LF_IN_FOURS(a, b, c, d) a, b, c, d, a + 4, b + 4, c + 4, d + 4, a + 8, b + 8, c + 8, d + 8, a + 12, b + 12, c + 12, d + 12
#else
#define LF_WORDS 4
#define LF_IN_FOURS(a, b, c, d) a, b, c, d, a + 4, b + 4, c + 4, d + 4
#endif

typedef int32_t lf_words __attribute__((vector_size(4 * LF_WORDS), aligned(4), may_alias));
typedef int16_t lf_halves __attribute__((vector_size(4 * LF_WORDS)));
typedef float lf_floats __attribute__((vector_size(4 * LF_WORDS), aligned(4), may_alias));

/* Puts each four halves in this order. */
#if defined(__clang__)
#define LF_REORDER(x, ...) (lf_words) __builtin_shufflevector((lf_halves)(x), (lf_halves)(x), LF_IN_FOURS(__VA_ARGS__))
#else
#define LF_REORDER(x, ...) (lf_words) __builtin_shuffle((lf_halves)(x), (lf_halves){LF_IN_FOURS(__VA_ARGS__)})
#endif

/* Word by word, the product of the low halves plus that of the high halves. */
LF_INLINE lf_words lf_half_products(lf_words a, lf_words b) {
#if defined(__AVX2__)
    return (lf_words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (lf_words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    return (LF_REORDER(a, 0, 0, 2, 2) >> 16) * (LF_REORDER(b, 0, 0, 2, 2) >> 16) + (a >> 16) * (b >> 16);
#endif
}

/* What one step stands for when these n factors are rounded. */
LF_INLINE float lf_step_of(const float *factors, int64_t n) {
    lf_lanes total = lf_splat(0);
    for (int64_t j = 0; j < n; j += LF_LANES) total = lf_add(total, lf_max(lf_load(factors + j), lf_sub(lf_splat(0), lf_load(factors + j))));
    return lf_sum(total) * (1 / LF_WHOLE) + 1e-30f;
}

/* Adding 1.5 * 2^23 leaves the nearest whole number in each word's low half. */
LF_INLINE lf_words lf_in_steps(const float *factors, float steps) {
    return (lf_words)(*(const lf_floats *)factors * steps + 12582912.0f);
}

LF_INLINE void lf_scores_of_pairs(int count, const float *x, int64_t pitch, int64_t n, const float *w, const float *ahead, int adding, float *out) {
    float step = lf_step_of(w, LF_LANES), steps = 1 / step;
    lf_words rounded[LF_LANES / LF_WORDS], weights[LF_PAIRS];
    for (int i = 0; i < LF_LANES / LF_WORDS; i++) rounded[i] = LF_REORDER(lf_in_steps(w + i * LF_WORDS, steps), 0, 2, 0, 2);
    for (int k = 0; k < count; k++) weights[k] = rounded[2 * k / LF_WORDS][2 * k % LF_WORDS] + (lf_words){0};
    for (int64_t j = 0; j < n; j += LF_LANES, x += pitch, ahead += count * LF_LANES / 2) {
        for (int k = 0; k < count; k += 2) __builtin_prefetch(ahead + k * LF_LANES / 2);
        for (int i = 0; i < LF_LANES; i += LF_WORDS) {
            lf_words total = {0};
            for (int k = 0; k < count; k++) total += lf_half_products(*(const lf_words *)(x + k * LF_LANES + i), weights[k]);
            lf_floats scores = __builtin_convertvector(total, lf_floats) * step;
            if (adding) scores += *(lf_floats *)(out + j + i);
            *(lf_floats *)(out + j + i) = scores;
        }
    }
}

LF_INLINE void lf_sums_of_pairs(int count, const float *x, int64_t pitch, int64_t n, const float *p, float step, const float *ahead, float *out) {
    lf_words totals[LF_PAIRS] = {{0}}; /* even words are of a pair's first column, odd ones of its second */
    float steps = 1 / step;
    for (int64_t j = 0; j < n; j += LF_LANES, x += pitch, ahead += count * LF_LANES / 2) {
        for (int k = 0; k < count; k += 2) __builtin_prefetch(ahead + k * LF_LANES / 2);
        for (int i = 0; i < LF_LANES; i += LF_WORDS) {
            lf_words two_rows = LF_REORDER(lf_in_steps(p + j + i, steps), 0, 2, 0, 2);
            for (int k = 0; k < count; k++)
                totals[k] += lf_half_products(LF_REORDER(*(const lf_words *)(x + k * LF_LANES + i), 0, 2, 1, 3), two_rows);
        }
    }
    typedef int32_t four_words __attribute__((vector_size(16)));
    for (int k = 0; k < count; k += 2) {
        four_words a = {0}, b = {0};
        for (int i = 0; i < LF_WORDS; i += 4) {
            a += (four_words){totals[k][i], totals[k][i + 1], totals[k][i + 2], totals[k][i + 3]};
            b += (four_words){totals[k + 1][i], totals[k + 1][i + 1], totals[k + 1][i + 2], totals[k + 1][i + 3]};
        }
        lf_quad sums;
        memcpy(&sums, out + 2 * k, sizeof sums);
        sums += __builtin_convertvector(LF_SHUFFLE(a, b, 0, 1, 4, 5) + LF_SHUFFLE(a, b, 2, 3, 6, 7), lf_quad) * step;
        memcpy(out + 2 * k, &sums, sizeof sums);
    }
}

/* With a constant count, the loops over pairs are unrolled and their values stay in registers. */
#define LF_BY_COUNT(count, function, ...) \
    switch (count) { \
    case 0: function(0, __VA_ARGS__); break; \
    case 1: function(1, __VA_ARGS__); break; \
    case 2: function(2, __VA_ARGS__); break; \
    case 3: function(3, __VA_ARGS__); break; \
    case 4: function(4, __VA_ARGS__); break; \
    case 5: function(5, __VA_ARGS__); break; \
    case 6: function(6, __VA_ARGS__); break; \
    case 7: function(7, __VA_ARGS__); break; \
    default: function(LF_PAIRS, __VA_ARGS__); \
    }

/* out = w . x, for a `w` with zeros up to a whole vector. */
static void lf_narrow_scores(const float *x, int64_t pairs, int64_t n, const float *w, const float *ahead, float *out) {
    int64_t rows = (n + LF_LANES - 1) / LF_LANES * LF_LANES;
    for (int64_t k = 0; k < pairs || k == 0; k += LF_PAIRS)
        LF_BY_COUNT(pairs - k, lf_scores_of_pairs, x + k * LF_LANES, pairs * LF_LANES, n, w + 2 * k, ahead + k * rows / 2, k > 0, out)
}

/* out[f] = the sum of p * x[f], for a `p` with zeros up to a whole vector. `out` gets such zeros too. */
static void lf_narrow_sums(const float *x, int64_t pairs, int64_t n, const float *p, const float *ahead, float *out) {
    for (int64_t k = 0; k < pairs; k += LF_PAIRS) lf_store(out + 2 * k, lf_splat(0));
    for (int64_t j = 0; j < n; j += LF_NARROW_ROWS) {
        int64_t rows = n - j < LF_NARROW_ROWS ? (n - j + LF_LANES - 1) / LF_LANES * LF_LANES : LF_NARROW_ROWS;
        float step = lf_step_of(p + j, rows);
        for (int64_t k = 0; k < pairs; k += LF_PAIRS)
            LF_BY_COUNT(pairs - k, lf_sums_of_pairs, x + j * pairs + k * LF_LANES, pairs * LF_LANES, rows, p + j, step, ahead + (j * pairs + k * rows) / 2, out + 2 * k)
    }
}

#endif
