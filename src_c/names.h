/* A table that numbers byte strings from 0 in order of first appearance. */
#ifndef LF_NAMES_H
#define LF_NAMES_H

#include "common.h"

#define LF_MAX_NAMES 100000000

enum { LF_UNKNOWN_NAME = -1, LF_NAMES_NO_MEMORY = -2, LF_NAMES_FULL = -3 };

typedef struct { uint32_t hash; int32_t number_plus_one; } lf_name_slot;

/* Start from all zeros. */
typedef struct {
    lf_buffer data, offsets;
    lf_name_slot *slots;
    int64_t count, size;
} lf_names;

static inline void lf_names_free(lf_names *names) {
    free(names->data.data), free(names->offsets.data), free(names->slots);
}

/* The slot that holds the name, or the empty one where it belongs. The table must have slots. */
LF_INLINE lf_name_slot *lf_names_slot(const lf_names *names, const uint8_t *p, int64_t length, uint32_t hash) {
    const int64_t *offsets = (const int64_t *)names->offsets.data;
    for (int64_t i = hash;; i++) {
        lf_name_slot *slot = names->slots + (i & (names->size - 1));
        int32_t k = slot->number_plus_one;
        if (!k) return slot;
        if (slot->hash == hash && offsets[k] - offsets[k - 1] == length &&
            lf_shared_prefix((const uint8_t *)names->data.data + offsets[k - 1], p, length) == length)
            return slot;
    }
}

/* The name's number, or LF_UNKNOWN_NAME. Like every text, the name needs slack after it. */
LF_INLINE int32_t lf_names_find(const lf_names *names, const uint8_t *p, int64_t length) {
    if (!names->count) return LF_UNKNOWN_NAME;
    return lf_names_slot(names, p, length, (uint32_t)lf_hash(p, length, 0))->number_plus_one - 1;
}

/* Starts fetching the slot of a name that will soon be looked up. */
LF_INLINE void lf_names_expect(const lf_names *names, const uint8_t *p, int64_t length) {
    if (names->size) __builtin_prefetch(names->slots + ((uint32_t)lf_hash(p, length, 0) & (names->size - 1)));
}

static inline int lf_names_grow(lf_names *names) {
    int64_t size = names->size ? 4 * names->size : 64;
    lf_name_slot *slots = (lf_name_slot *)calloc((size_t)size, sizeof *slots);
    if (!slots) return -1;
    for (int64_t old = 0; old < names->size; old++) {
        if (!names->slots[old].number_plus_one) continue;
        int64_t i = names->slots[old].hash;
        while (slots[i & (size - 1)].number_plus_one) i++;
        slots[i & (size - 1)] = names->slots[old];
    }
    free(names->slots);
    names->slots = slots, names->size = size;
    return 0;
}

/* The name's number, which is new if the name is; or LF_NAMES_NO_MEMORY or LF_NAMES_FULL. */
LF_INLINE int32_t lf_names_add(lf_names *names, const uint8_t *p, int64_t length) {
    if (LF_UNLIKELY(2 * names->count >= names->size) && lf_names_grow(names)) return LF_NAMES_NO_MEMORY;
    uint32_t hash = (uint32_t)lf_hash(p, length, 0);
    lf_name_slot *slot = lf_names_slot(names, p, length, hash);
    if (slot->number_plus_one) return slot->number_plus_one - 1;
    if (names->count == LF_MAX_NAMES) return LF_NAMES_FULL;
    int64_t *offsets = (int64_t *)lf_reserve(&names->offsets, (size_t)(names->count + 2) * sizeof *offsets);
    if (!offsets) return LF_NAMES_NO_MEMORY;
    offsets[0] = 0;
    int64_t used = offsets[names->count];
    if (!lf_reserve(&names->data, (size_t)(used + length))) return LF_NAMES_NO_MEMORY;
    memcpy((uint8_t *)names->data.data + used, p, (size_t)length);
    offsets[++names->count] = used + length;
    *slot = (lf_name_slot){hash, (int32_t)names->count};
    return slot->number_plus_one - 1;
}

#endif
