/* chrF and chrF++ statistics, as sacreBLEU counts them. */
#ifndef LF_CHRF_H
#define LF_CHRF_H

#include "common.h"

#define LF_CHRF_ORDER 6      /* of characters */
#define LF_CHRF_WORD_ORDER 2 /* of words, in chrF++ */

/* The three statistics of one order: the hypothesis' n-grams, the reference's, and the matches.
   An order that the reference lacks counts for neither side. */
LF_INLINE void lf_chrf_order(double *stats, double total, double other, double matches) {
    stats[0] = other > 0 ? total : 0, stats[1] = other, stats[2] = matches;
}

/* Writes statistic s of hypothesis j, against the first of the references that score it best, to
   stats[s * hyps.texts.count + j]: the character orders, then with `plus` the word orders. Both
   sides are words. Returns 0, or -1 if memory runs out. */
int lf_chrf_statistics(lf_groups hyps, lf_groups refs, int plus, float *stats);

#endif
