/* BLEU statistics by incremental n-gram counting. */
#ifndef LF_BLEU_H
#define LF_BLEU_H

#include "common.h"

/* Hypothesis length, reference length, matches of orders 1 to 4, n-gram counts of orders 1 to 4. */
#define LF_BLEU_WIDTH 10

/* Which reference gives the reference length. */
typedef enum { LF_CLOSEST, LF_SHORTEST, LF_AVERAGE } lf_reference_length;

/* Writes statistic s of hypothesis j to stats[s * hyps.texts.count + j]. Both sides are words.
   With `reuse`, the counts of the prefix shared with the hypothesis before are kept; without it,
   every hypothesis is counted in full. Returns 0, or -1 if memory runs out. */
int lf_bleu_statistics(lf_groups hyps, lf_groups refs, lf_reference_length rule, int reuse, float *stats);

#endif
