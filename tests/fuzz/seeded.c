/* Stands in for libFuzzer: `harness ROUNDS SEED_FILE...` runs the seeds, then seeded mutations. */
#include "harness.h"

enum { ROOM = 4096, MOST_SEEDS = 128 };
static uint8_t seeds[MOST_SEEDS][ROOM];
static size_t sizes[MOST_SEEDS];

static size_t below(size_t n) {
    static uint64_t draws;
    return n ? lf_mix(lf_mix(++draws, 1), 2) % n : 0;
}

static size_t mutate(uint8_t *data, size_t size, size_t donor) {
    size_t at = below(size), from = below(sizes[donor]), length = below(below(40) + 2);
    switch (below(4)) {
    case 0: data[at] = (uint8_t)below(256); return size;
    case 1: data[below(2)] = (uint8_t)below(256); return size; /* the harness' options */
    case 2:
        length = length < size - at ? length : size - at;
        memmove(data + at, data + at + length, size - at - length);
        return size - length;
    default:
        if (from + length > sizes[donor] || size + length > ROOM) return size;
        memmove(data + at + length, data + at, size - at);
        memcpy(data + at, seeds[donor] + from, length);
        return size + length;
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 2 && argc - 2 <= MOST_SEEDS);
    size_t count = (size_t)argc - 2, rounds = (size_t)atol(argv[1]);
    for (size_t i = 0; i < count; i++) {
        FILE *file = fopen(argv[i + 2], "rb");
        CHECK(file);
        sizes[i] = fread(seeds[i], 1, ROOM, file);
        fclose(file);
    }
    for (size_t round = 0; round < rounds; round++) {
        uint8_t data[ROOM];
        size_t size = sizes[round % count];
        memcpy(data, seeds[round % count], ROOM);
        for (size_t k = round < count ? 0 : 1 + below(4); k; k--) size = mutate(data, size, below(count));
        LLVMFuzzerTestOneInput(data, size);
    }
    printf("%zu rounds\n", rounds);
    return 0;
}
