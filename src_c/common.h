/* Byte loads, byte masks, hashing and growing arrays: the pieces that all the C code shares. */
#ifndef LF_COMMON_H
#define LF_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "listnet_fast needs a little-endian processor"
#endif

/* Every text buffer has this many addressable bytes after its end, so loads may run over. */
#define LF_SLACK 64

#define LF_INLINE static inline __attribute__((always_inline))
#define LF_LIKELY(x) __builtin_expect(!!(x), 1)
#define LF_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* Text i is data[offsets[i] .. offsets[i + 1]). "Words" are texts in which every word is followed
   by exactly one space, as the tokenisers write them. */
typedef struct {
    const uint8_t *data;
    const int64_t *offsets;
    int64_t count;
} lf_texts;

/* Group g is texts bounds[g] .. bounds[g + 1]): the hypotheses or the references of one list. */
typedef struct {
    lf_texts texts;
    const int64_t *bounds;
    int64_t count;
} lf_groups;

typedef uint8_t lf_bytes16 __attribute__((vector_size(16)));
typedef int8_t lf_truth16 __attribute__((vector_size(16)));

LF_INLINE lf_bytes16 lf_load16(const uint8_t *p) {
    lf_bytes16 v;
    memcpy(&v, p, 16);
    return v;
}

LF_INLINE uint64_t lf_load8(const void *p) {
    uint64_t v;
    memcpy(&v, p, 8);
    return v;
}

/* The first n bytes at p, for n from 0 to 8, with zeros above them. */
LF_INLINE uint64_t lf_load_upto8(const uint8_t *p, int64_t n) {
    return lf_load8(p) & (((UINT64_C(1) << (4 * n)) << (4 * n)) - 1);
}

/* One bit for each true lane of a comparison. */
LF_INLINE uint32_t lf_mask16(lf_truth16 lanes) {
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#else
    const uint64_t high = UINT64_C(0x8080808080808080), gather = UINT64_C(0x0002040810204081);
    uint64_t half[2];
    memcpy(half, &lanes, 16);
    return (uint32_t)((half[0] & high) * gather >> 56 | (half[1] & high) * gather >> 56 << 8);
#endif
}

/* One bit for each of the 64 bytes at p that equals `byte`. */
LF_INLINE uint64_t lf_find64(const uint8_t *p, uint8_t byte) {
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 16) mask |= (uint64_t)lf_mask16(lf_load16(p + i) == byte) << i;
    return mask;
}

/* The lowest n bits, or all of them from n = 64 on. */
LF_INLINE uint64_t lf_low_bits(int64_t n) { return n >= 64 ? ~UINT64_C(0) : (UINT64_C(1) << n) - 1; }

/* How many of their first n bytes two strings share. */
LF_INLINE int64_t lf_shared_prefix(const uint8_t *a, const uint8_t *b, int64_t n) {
    for (int64_t i = 0; i < n; i += 16) {
        uint32_t differs = lf_mask16(lf_load16(a + i) != lf_load16(b + i));
        if (differs) {
            i += __builtin_ctz(differs);
            return i < n ? i : n;
        }
    }
    return n;
}

LF_INLINE int lf_is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }

LF_INLINE uint64_t lf_fold_product(uint64_t a, uint64_t b) {
    return (uint64_t)((__uint128_t)a * b >> 64) ^ a * b;
}

LF_INLINE uint64_t lf_mix(uint64_t a, uint64_t b) {
    return lf_fold_product(a ^ UINT64_C(0x9E3779B97F4A7C15), b ^ UINT64_C(0xD1B54A32D192ED03));
}

LF_INLINE uint64_t lf_hash(const uint8_t *p, int64_t n, uint64_t seed) {
    uint64_t h = seed + (uint64_t)n * UINT64_C(0xA24BAED4963EE407);
    if (n <= 8) return lf_mix(lf_load_upto8(p, n), h);
    if (n <= 16) return lf_mix(lf_load8(p), lf_load8(p + n - 8) ^ h);
    /* Blocks are keyed by their position and summed, so that their products overlap in time. */
    uint64_t key = UINT64_C(0xE7037ED1A0B428DB);
    for (int64_t i = 0; i < n - 16; i += 16, key += UINT64_C(0x8EBC6AF09C88C6E3))
        h += lf_fold_product(lf_load8(p + i) ^ key, lf_load8(p + i + 8) + key);
    return lf_mix(lf_load8(p + n - 16), lf_load8(p + n - 8) ^ h);
}

/* The smallest power of two that is at least n, and at least 16. */
LF_INLINE int64_t lf_table_size(int64_t n) {
    return n <= 16 ? 16 : INT64_C(1) << (64 - __builtin_clzll((uint64_t)n - 1));
}

/* A growing block of memory. Start from all zeros and free `data` at the end. */
typedef struct {
    void *data;
    size_t capacity;
} lf_buffer;

/* Makes room for `size` bytes plus slack and keeps the contents; NULL if memory runs out. */
LF_INLINE void *lf_reserve(lf_buffer *buffer, size_t size) {
    if (LF_UNLIKELY(size + LF_SLACK > buffer->capacity)) {
        size_t capacity = size + size / 2 + LF_SLACK;
        void *grown = realloc(buffer->data, capacity);
        if (!grown) return NULL;
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    return buffer->data;
}

/* Makes room for `size` bytes and sets them to zero. */
LF_INLINE void *lf_zeroed(lf_buffer *buffer, size_t size) {
    if (!lf_reserve(buffer, size)) return NULL;
#ifdef MADV_HUGEPAGE
    /* In small pages, nearly every look-up in a large hash table would first have to find its page. */
    enum { PAGE = 4096, LARGE = 4 << 20 };
    if (size >= LARGE) madvise((uint8_t *)buffer->data + -(uintptr_t)buffer->data % PAGE, size - PAGE, MADV_HUGEPAGE);
#endif
    return memset(buffer->data, 0, size);
}

#endif
