/* What the fuzzing harnesses share. Buffers have exactly the promised size, so that
   AddressSanitizer sees the first byte too many. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdio.h>

#include "common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), abort()))

enum { MOST_BLOCKS = 256 };
static void *blocks[MOST_BLOCKS];
static int block_count;

/* Memory that is not zero and lasts until `release`. */
static inline void *block(int64_t count, size_t size) {
    CHECK(block_count < MOST_BLOCKS);
    void *data = blocks[block_count++] = malloc((size_t)count * size);
    CHECK(data);
    return memset(data, 0x7C, (size_t)count * size);
}

static inline void release(void) {
    while (block_count) free(blocks[--block_count]);
}

#endif
