/* TER's edits: Tercom's greedy search for shifts, with sacreBLEU's beam, limits and tie-breaks. */
#ifndef LF_TER_H
#define LF_TER_H

#include "common.h"

/* Scratch space. Start from all zeros. */
typedef struct { lf_buffer rows, cells, numbers, shifts; } lf_ter;

/* The shifts and other edits from `hyp`, which is reordered in place, to `ref`; neither is empty.
   `distance` is their Levenshtein distance, and `least` a distance below which no order of the
   words gets. Returns -1 if memory runs out. */
int64_t lf_ter_edits(lf_ter *scratch, int32_t *hyp, int64_t n, const int32_t *ref, int64_t m, int64_t distance,
                     int64_t least);

/* The same by Moses' search, which takes memory in proportion to n * m. Neither side is empty. */
int64_t lf_moses_ter_edits(lf_ter *scratch, const int32_t *hyp, int64_t n, const int32_t *ref, int64_t m);

void lf_ter_free(lf_ter *scratch);

#endif
