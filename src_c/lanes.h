/* Sixteen floats, held in whatever vector registers the compiler is told to use. Sums are taken in
   the same order at every register width, so every instruction set gives the same bits. */
#ifndef LF_LANES_H
#define LF_LANES_H

#include "common.h"
#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define LF_LANES 16

#ifndef LF_REGISTER
#if defined(__AVX512F__)
#define LF_REGISTER 16
#elif defined(__AVX2__)
#define LF_REGISTER 8
#else
#define LF_REGISTER 4
#endif
#endif

typedef float lf_part __attribute__((vector_size(4 * LF_REGISTER)));
typedef float lf_loose_part __attribute__((vector_size(4 * LF_REGISTER), aligned(4), may_alias));
typedef int32_t lf_part_bits __attribute__((vector_size(4 * LF_REGISTER)));
typedef float lf_quad __attribute__((vector_size(16)));
typedef struct { lf_part part[LF_LANES / LF_REGISTER]; } lf_lanes;

#define LF_EACH_PART _Pragma("GCC unroll 4") for (int i = 0; i < LF_LANES / LF_REGISTER; i++)
#define LF_RETURN_LANES(expression) \
    lf_lanes result; \
    LF_EACH_PART result.part[i] = (expression); \
    return result

LF_INLINE lf_part lf_pick(lf_part_bits where, lf_part a, lf_part b) {
    return (lf_part)((where & (lf_part_bits)a) | (~where & (lf_part_bits)b));
}

LF_INLINE lf_lanes lf_splat(float x) { LF_RETURN_LANES(x - (lf_part){0}); }
LF_INLINE lf_lanes lf_load(const float *p) { LF_RETURN_LANES(((const lf_loose_part *)p)[i]); }
LF_INLINE void lf_store(float *p, lf_lanes a) { LF_EACH_PART((lf_loose_part *)p)[i] = a.part[i]; }
LF_INLINE lf_lanes lf_add(lf_lanes a, lf_lanes b) { LF_RETURN_LANES(a.part[i] + b.part[i]); }
LF_INLINE lf_lanes lf_sub(lf_lanes a, lf_lanes b) { LF_RETURN_LANES(a.part[i] - b.part[i]); }
LF_INLINE lf_lanes lf_mul(lf_lanes a, lf_lanes b) { LF_RETURN_LANES(a.part[i] * b.part[i]); }

/* a * b + c, rounded twice. */
LF_INLINE lf_lanes lf_mul_add(lf_lanes a, lf_lanes b, lf_lanes c) { return lf_add(lf_mul(a, b), c); }

/* Lane by lane, a > b ? then : otherwise. */
LF_INLINE lf_lanes lf_where_above(lf_lanes a, lf_lanes b, lf_lanes then, lf_lanes otherwise) {
    LF_RETURN_LANES(lf_pick(a.part[i] > b.part[i], then.part[i], otherwise.part[i]));
}

LF_INLINE lf_lanes lf_max(lf_lanes a, lf_lanes b) {
#if LF_REGISTER == 8 && defined(__AVX2__)
    LF_RETURN_LANES(_mm256_max_ps(a.part[i], b.part[i]));
#elif LF_REGISTER == 4 && defined(__SSE2__)
    LF_RETURN_LANES(_mm_max_ps(a.part[i], b.part[i]));
#else
    return lf_where_above(a, b, a, b);
#endif
}

/* Bit k is set if lane k of a is above that of b. */
LF_INLINE uint32_t lf_above(lf_lanes a, lf_lanes b) {
    uint32_t bits = 0;
    LF_EACH_PART {
#if LF_REGISTER == 16 && defined(__AVX512F__)
        bits = _mm512_cmp_ps_mask(a.part[i], b.part[i], _CMP_GT_OQ);
#elif LF_REGISTER == 8 && defined(__AVX2__)
        bits |= (uint32_t)_mm256_movemask_ps((lf_part)(a.part[i] > b.part[i])) << 8 * i;
#elif LF_REGISTER == 4 && defined(__SSE2__)
        bits |= (uint32_t)_mm_movemask_ps((lf_part)(a.part[i] > b.part[i])) << 4 * i;
#else
        for (int k = 0; k < LF_REGISTER; k++) bits |= (uint32_t)(a.part[i][k] > b.part[i][k]) << (LF_REGISTER * i + k);
#endif
    }
    return bits;
}

/* Adds 1 to the lanes of `counts` in which a is above b. Those lanes hold the bits of integers. */
LF_INLINE lf_lanes lf_count_above(lf_lanes counts, lf_lanes a, lf_lanes b) {
    LF_RETURN_LANES((lf_part)((lf_part_bits)counts.part[i] - (a.part[i] > b.part[i])));
}

/* 0, 1, ... 15. */
LF_INLINE lf_lanes lf_positions(void) {
    static const float positions[LF_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return lf_load(positions);
}

/* 2^k, given k + 1.5 * 2^23, whose lowest bits are the integer k. */
LF_INLINE lf_lanes lf_power_of_two(lf_lanes shifted) {
    LF_RETURN_LANES((lf_part)((((lf_part_bits)shifted.part[i] + 127) & 255) << 23));
}

#define LF_LANE(a, k) (a).part[(k) / LF_REGISTER][(k) % LF_REGISTER]
#define LF_QUAD(a, k) ((lf_quad){LF_LANE(a, k), LF_LANE(a, k + 1), LF_LANE(a, k + 2), LF_LANE(a, k + 3)})

LF_INLINE lf_quad lf_fold(lf_lanes a) {
#if LF_REGISTER == 8
    a.part[0] += a.part[1];
    return LF_QUAD(a, 0) + LF_QUAD(a, 4);
#else
    return (LF_QUAD(a, 0) + LF_QUAD(a, 8)) + (LF_QUAD(a, 4) + LF_QUAD(a, 12));
#endif
}

LF_INLINE float lf_sum(lf_lanes a) {
    lf_quad q = lf_fold(a);
    return (q[0] + q[2]) + (q[1] + q[3]);
}

#if defined(__clang__)
#define LF_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define LF_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (int32_t __attribute__((vector_size(16)))){__VA_ARGS__})
#endif

/* Writes lf_sum of a, b, c and d to out[0..3]. */
LF_INLINE void lf_sum_four(lf_lanes a, lf_lanes b, lf_lanes c, lf_lanes d, float *out) {
    lf_quad p = lf_fold(a), q = lf_fold(b), r = lf_fold(c), s = lf_fold(d);
    lf_quad pq = LF_SHUFFLE(p, q, 0, 1, 4, 5) + LF_SHUFFLE(p, q, 2, 3, 6, 7);
    lf_quad rs = LF_SHUFFLE(r, s, 0, 1, 4, 5) + LF_SHUFFLE(r, s, 2, 3, 6, 7);
    lf_quad sums = LF_SHUFFLE(pq, rs, 0, 2, 4, 6) + LF_SHUFFLE(pq, rs, 1, 3, 5, 7);
    memcpy(out, &sums, sizeof sums);
}

LF_INLINE float lf_largest(lf_lanes a) {
    float v[LF_LANES];
    lf_store(v, a);
    _Pragma("GCC unroll 4") for (int half = LF_LANES / 2; half; half /= 2)
        _Pragma("GCC unroll 8") for (int k = 0; k < half; k++) v[k] = v[k] > v[k + half] ? v[k] : v[k + half];
    return v[0];
}

#endif
