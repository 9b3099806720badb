/* The statistics of the error rates: WER, CER and TER. */
#ifndef LF_EDITS_H
#define LF_EDITS_H

#include "common.h"

/* The fewest edits to any reference, the hypothesis' length, the references' mean length, and what
   single precision lost of that mean. For WER the deletions and the insertions among those edits
   follow, and for the others two zeros. */
#define LF_EDITS_WIDTH 6

typedef enum { LF_WER, LF_CER, LF_TER, LF_MOSES_TER } lf_error_rate;

/* Writes statistic s of hypothesis j to stats[s * hyps.texts.count + j]. Both sides are words.
   Returns 0, or -1 if memory runs out. */
int lf_edit_statistics(lf_groups hyps, lf_groups refs, lf_error_rate rate, float *stats);

#endif
