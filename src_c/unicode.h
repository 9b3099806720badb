/* UTF-8: checking it, reading code points, and Python's idea of white space. */
#ifndef LF_UNICODE_H
#define LF_UNICODE_H

#include "common.h"

/* The length of the character that starts with this byte; a stray byte counts as one. */
LF_INLINE int lf_char_length(uint8_t lead) { return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0); }

/* Reads the character at p into *code and returns its length, which never passes `end`. */
LF_INLINE int lf_next_char(const uint8_t *p, const uint8_t *end, uint32_t *code) {
    int n = lf_char_length(*p);
    if (n == 1 || n > end - p) {
        *code = *p;
        return 1;
    }
    uint32_t value = *p & (0x7Fu >> n);
    for (int i = 1; i < n; i++) value = value << 6 | (p[i] & 0x3Fu);
    *code = value;
    return n;
}

/* The 29 code points at which str.split() splits. */
LF_INLINE int lf_is_space(uint32_t c) {
    if (c < 0x80) return (c >= 9 && c <= 13) || (c >= 28 && c <= 32);
    return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
           c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

/* How many of the 16 bytes at p are surely whole, valid characters of up to three bytes. */
LF_INLINE int lf_valid_start(const uint8_t *p) {
    lf_bytes16 v = lf_load16(p), next = lf_load16(p + 1);
    uint32_t leads = lf_mask16(v >= 0xC0), long_leads = lf_mask16(v >= 0xE0), follows = lf_mask16((v & 0xC0) == 0x80);
    /* Too long a form, a surrogate, or four bytes. */
    lf_truth16 odd = ((v & 0xFE) == 0xC0) | ((v == 0xE0) & (next < 0xA0)) | ((v == 0xED) & (next >= 0xA0)) | (v >= 0xF0);
    uint32_t due = leads << 1 | long_leads << 2;
    int doubt = __builtin_ctz(((due ^ follows) | lf_mask16(odd)) | 1 << 16);
    /* The last place up to there at which no earlier character goes on. */
    return 31 - __builtin_clz(~due & ((2u << doubt) - 1));
}

/* The first byte that Python's strict decoder would refuse, or NULL. */
static inline const uint8_t *lf_invalid_utf8(const uint8_t *p, const uint8_t *end) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    while (p < end) {
        if (!lf_mask16((lf_truth16)lf_load16(p))) {
            p += 16;
            continue;
        }
        int valid = lf_valid_start(p);
        if (valid > end - p) /* a character may not be completed by what follows the text */
            for (valid = (int)(end - p); valid && (p[valid] & 0xC0) == 0x80;) valid--;
        p += valid;
        if (valid) continue;
        uint32_t code;
        int n = lf_next_char(p, end, &code), follows = 1;
        for (int i = 1; i < n; i++) follows &= (p[i] & 0xC0) == 0x80;
        if (n == 1 || *p > 0xF4 || !follows || code < least[n] || code > 0x10FFFF || code >> 11 == 0x1B)
            return p;
        p += n;
    }
    return NULL;
}

#endif
