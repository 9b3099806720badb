/* Numbers the distinct (context, value) pairs of one list from 1, in order of first appearance. */
#ifndef LF_NUMBERING_H
#define LF_NUMBERING_H

#include "common.h"

typedef struct { uint64_t value; int32_t context, number; } lf_numbered;

/* Start from all zeros, call lf_numbering_restart, and free `slots` at the end. */
typedef struct {
    lf_numbered *slots;
    int64_t size; /* a power of two */
    int32_t count;
} lf_numbering;

/* The slot that holds this pair, or the empty one where it belongs. */
LF_INLINE lf_numbered *lf_numbering_slot(const lf_numbering *table, int32_t context, uint64_t value) {
    uint64_t hash = lf_mix(value, (uint32_t)context), mask = (uint64_t)table->size - 1;
    for (;; hash++) {
        lf_numbered *slot = table->slots + (hash & mask);
        if (((slot->value == value) & (slot->context == context)) | !slot->number) return slot;
    }
}

/* The pair's number; a new pair gets the next one and needs room from lf_numbering_reserve. */
LF_INLINE int32_t lf_number_of(lf_numbering *table, int32_t context, uint64_t value) {
    lf_numbered *slot = lf_numbering_slot(table, context, value);
    if (!slot->number) *slot = (lf_numbered){value, context, ++table->count};
    return slot->number;
}

/* Makes room for `more` pairs. Returns 0, or -1 if memory runs out. */
static inline int lf_numbering_reserve(lf_numbering *table, int64_t more) {
    int64_t most = table->count + more;
    if (LF_LIKELY(2 * most <= table->size)) return 0;
    lf_numbering grown = {NULL, lf_table_size(2 * most), table->count};
    if (most >= INT32_MAX || !(grown.slots = calloc((size_t)grown.size, sizeof(lf_numbered)))) return -1;
    for (int64_t i = 0; i < table->size; i++) {
        lf_numbered old = table->slots[i];
        if (old.number) *lf_numbering_slot(&grown, old.context, old.value) = old;
    }
    free(table->slots);
    *table = grown;
    return 0;
}

/* Forgets every pair. The table stays large enough for an ordinary list, but no larger, so that
   one huge list does not slow the clearing for all that follow. */
static inline void lf_numbering_restart(lf_numbering *table) {
    int64_t ample = lf_table_size(8 * (int64_t)table->count + 4096);
    if (table->size > ample) table->size = ample;
    if (table->slots) memset(table->slots, 0, (size_t)table->size * sizeof(lf_numbered));
    table->count = 0;
}

#endif
