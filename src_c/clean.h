/* Takes a decoder's marks out of a hypothesis. */
#ifndef LF_CLEAN_H
#define LF_CLEAN_H

#include "lines.h"

enum {
    LF_SQUEEZE = 1,       /* runs of spaces become one */
    LF_SEGMENTS = 2,      /* Moses' |0-1| */
    LF_BPE = 4,           /* "do@@ or" */
    LF_SENTENCEPIECE = 8, /* U+2581 starts a word, and spaces only divide pieces */
    LF_FACTORS = 16,      /* Travatar's |COL| and the factors after it */
};

/* Undoes those of the `marks` that the text shows. Writes the result, which is never longer, to
   `out` and returns its length. *wide says whether it may hold a byte that is not ASCII. */
int64_t lf_clean(lf_span text, int marks, uint8_t *out, int *wide);

#endif
