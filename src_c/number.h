/* Decimal numbers, read without regard to the locale. Up to 19 digits, with at most 27 of them
   after the point, are rounded correctly; others are within a few units in the last place. */
#ifndef LF_NUMBER_H
#define LF_NUMBER_H

#include <math.h>

#include "common.h"

static const double LF_TENS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* White space or a field separator ends a number. */
LF_INLINE int lf_ends_number(uint8_t c) { return c <= ' ' || c == '|'; }

/* In the next two, each byte is a character with '0' taken out by exclusive or. */
LF_INLINE uint64_t lf_non_digits(uint64_t bytes) {
    return ((bytes + UINT64_C(0x7676767676767676)) | bytes) & UINT64_C(0x8080808080808080);
}

LF_INLINE uint64_t lf_eight_digits(uint64_t bytes) {
    bytes = (bytes * 2561 >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    bytes = (bytes * 6553601 >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return bytes * UINT64_C(42949672960001) >> 32;
}

#define LF_ZEROS UINT64_C(0x3030303030303030)

/* Appends digits to *value while it has room, and counts in *dropped those that did not fit. */
LF_INLINE const uint8_t *lf_digits(const uint8_t *p, uint64_t *value, int64_t *dropped) {
    for (; *value < UINT64_C(100000000000) && !lf_non_digits(lf_load8(p) ^ LF_ZEROS); p += 8)
        *value = *value * 100000000 + lf_eight_digits(lf_load8(p) ^ LF_ZEROS);
    for (; lf_is_digit(*p); p++) {
        if (*value < UINT64_C(1000000000000000000)) *value = *value * 10 + (uint64_t)(*p - '0');
        else ++*dropped;
    }
    return p;
}

/* value / 10^places, rounded correctly, for a value above 0 and at most 27 places. */
static inline double lf_exact_quotient(uint64_t value, int places) {
    uint64_t fives = 1; /* 10^places is this times 2^places */
    for (uint64_t power = 5, rest = (uint64_t)places; rest; rest >>= 1, power *= power) fives *= rest & 1 ? power : 1;
    int up = __builtin_clzll(value), down = __builtin_clzll(fives);
    __uint128_t scaled = (__uint128_t)(value << up) << 62;
    uint64_t quotient = (uint64_t)(scaled / (fives << down));
    /* A remainder sets the lowest bit, so that the conversion does not see a tie. */
    quotient |= (__uint128_t)quotient * (fives << down) != scaled;
    uint64_t bits = (uint64_t)(1023 + down - up - 62 - places) << 52;
    double unit;
    memcpy(&unit, &bits, sizeof unit);
    return (double)(int64_t)quotient * unit;
}

static inline const uint8_t *lf_any_number(const uint8_t *p, double *out) {
    double sign = *p == '-' ? -1 : 1;
    p += *p == '-' || *p == '+';
    uint64_t lower = lf_load8(p) | UINT64_C(0x2020202020202020), value = 0;
    if (!memcmp(&lower, "inf", 3)) {
        p += memcmp(&lower, "infinity", 8) ? 3 : 8;
        *out = sign * INFINITY;
        return lf_ends_number(*p) ? p : NULL;
    }
    const uint8_t *start = p;
    int64_t exponent = 0;
    p = lf_digits(p, &value, &exponent);
    int64_t digits = p - start;
    if (*p == '.') {
        start = p + 1;
        p = lf_digits(start, &value, &exponent);
        digits += p - start, exponent -= p - start;
    }
    if (!digits) return NULL;
    if ((*p | 32) == 'e') {
        int64_t written = 0, direction = p[1] == '-' ? -1 : 1;
        p += 1 + (p[1] == '-' || p[1] == '+');
        if (!lf_is_digit(*p)) return NULL;
        for (; lf_is_digit(*p); p++) written = written < 100000000 ? written * 10 + (*p - '0') : written;
        exponent += direction * written;
    }
    double result = (double)value;
    if (exponent < 0 && exponent >= -27 && value && (value >> 53 || exponent < -22))
        result = lf_exact_quotient(value, (int)-exponent);
    else if (exponent < -22) result = result / 1e22 / pow(10, (double)(-exponent - 22));
    else if (exponent > 22) result = value ? result * pow(10, (double)exponent) : 0;
    else result = exponent < 0 ? result / LF_TENS[-exponent] : result * LF_TENS[exponent];
    *out = sign * result + 0.0;
    return lf_ends_number(*p) ? p : NULL;
}

/* Reads the number at p and returns its end, or NULL if the token is no number; "nan" is none.
   The text must hold a byte that ends the token, with slack after it. Zero is never negative. */
LF_INLINE const uint8_t *lf_number(const uint8_t *p, double *out) {
    /* The usual case, a sign and at most eight digits and point, takes no branch on the digits. */
    lf_bytes16 window = lf_load16(p);
    int64_t end = __builtin_ctz(lf_mask16((window <= ' ') | (window == '|')) | 0x10000);
    int64_t negative = *p == '-', length = end - negative;
    if (LF_UNLIKELY((uint64_t)(length - 1) > 7)) return lf_any_number(p, out);
    /* Shifted so that the token's last character is the highest byte. */
    uint64_t bytes = (lf_load8(p + negative) ^ LF_ZEROS) << (64 - 8 * length);
    uint64_t odd = lf_non_digits(bytes), point = odd >> 7, has_point = odd != 0;
    if (LF_UNLIKELY((odd & (odd - 1)) | ((bytes & point * 255) ^ point * ('.' ^ '0')) | ((uint64_t)length == has_point)))
        return lf_any_number(p, out);
    uint64_t whole = point - has_point;
    bytes = (bytes & whole) << 8 | (bytes & ~(whole | point * 255));
    int64_t value = (int64_t)lf_eight_digits(bytes);
    *out = (double)((value ^ -negative) + negative) / LF_TENS[7 - (__builtin_ctzll(odd | UINT64_C(1) << 63) >> 3)];
    return p + end;
}

/* Reads `count` lines that each end in a line feed. One that is not one number gives NAN,
   but "|||" fields may follow the number, as from marian-scorer. */
static inline void lf_number_lines(const uint8_t *p, int64_t count, double *out) {
    for (int64_t i = 0; i < count; i++, p++) {
        while (*p == ' ' || *p == '\t') p++;
        const uint8_t *after = lf_number(p, out + i);
        if (after) p = after;
        while (*p == ' ' || *p == '\t' || *p == '\r') p++;
        if (!after || (*p != '\n' && memcmp(p, "|||", 3))) out[i] = NAN;
        while (*p != '\n') p++;
    }
}

#endif
