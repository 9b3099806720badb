/* Many numbers whose places are known, read two at a time. The values are those of number.h. */
#ifndef LF_NUMERALS_H
#define LF_NUMERALS_H

#include "number.h"

typedef struct {
    /* What follows the sign, with '0' taken out by exclusive or and the last character in the
       highest byte. All ones if that is longer than eight bytes, or starts with no digit. */
    uint64_t digits;
    uint64_t sign; /* as in a double */
    const uint8_t *start, *end;
} lf_numeral;

LF_INLINE lf_numeral lf_numeral_of(const uint8_t *start, const uint8_t *end) {
    uint64_t negative = *start == '-', length = (uint64_t)(end - start) - negative;
    uint64_t bytes = lf_load8(start + negative) ^ LF_ZEROS;
    int is_short = length - 1 < 8 && (uint8_t)bytes < 10;
    return (lf_numeral){LF_LIKELY(is_short) ? bytes << (-8 * length & 63) : ~UINT64_C(0), negative << 63, start, end};
}

/* Reads two numerals that have only digits and at most one point. Returns 0 for any others. */
LF_INLINE int lf_two_short(const lf_numeral *pair, double *out) {
#if defined(__SSE2__)
    const __m128i bytes = {(int64_t)pair[0].digits, (int64_t)pair[1].digits}, ones = _mm_set1_epi8(-1);
    __m128i points = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('.' ^ '0'));
    __m128i point = _mm_andnot_si128(_mm_add_epi64(points, ones), points); /* the lowest bit of the first */
    __m128i before = _mm_add_epi64(point, ones);                           /* all bits if there is none */
    __m128i none = _mm_shuffle_epi32(_mm_srai_epi32(before, 31), _MM_SHUFFLE(3, 3, 1, 1));
    __m128i whole = _mm_andnot_si128(none, before), up_to_point = _mm_add_epi64(_mm_slli_epi64(point, 8), ones);
    /* The digits before the point move up into its place. */
    __m128i digits = _mm_slli_epi64(bytes & whole, 8) | _mm_andnot_si128(_mm_andnot_si128(none, up_to_point), bytes);
    if (_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x80 - 10)))) return 0;
    /* Read as a number too, a 1 in the place of the point is the power of ten to divide by. */
    __m128i power = point | (none & _mm_set1_epi64x(INT64_C(1) << 56));
    const __m128i tens = _mm_set1_epi16(10 << 8 | 1), hundreds = _mm_set1_epi32(1 << 16 | 100);
    digits = _mm_madd_epi16(_mm_srli_epi16(_mm_mullo_epi16(digits, tens), 8), hundreds);
    power = _mm_madd_epi16(_mm_srli_epi16(_mm_mullo_epi16(power, tens), 8), hundreds);
    __m128i four = _mm_madd_epi16(_mm_packs_epi32(digits, power), _mm_set1_epi32(1 << 16 | 10000));
    __m128d sizes = _mm_cvtepi32_pd(four) / _mm_cvtepi32_pd(_mm_unpackhi_epi64(four, four));
    _mm_storeu_pd(out, (__m128d)((__m128i)sizes ^ (__m128i){(int64_t)pair[0].sign, (int64_t)pair[1].sign}) + 0.0);
    return 1;
#else
    return (void)pair, (void)out, 0;
#endif
}

LF_INLINE int lf_one_numeral(const lf_numeral *numeral, double *out) { return lf_number(numeral->start, out) == numeral->end; }

/* Returns whether all `count` are numbers. */
LF_INLINE int lf_numerals(const lf_numeral *numerals, int64_t count, double *out) {
    int64_t i = 0;
    for (; i + 1 < count; i += 2) {
        if (LF_LIKELY(lf_two_short(numerals + i, out + i))) continue;
        for (int64_t k = i; k < i + 2; k++)
            if (!lf_one_numeral(numerals + k, out + k)) return 0;
    }
    return i == count || lf_one_numeral(numerals + i, out + i);
}

#endif
