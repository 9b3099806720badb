/* Consensus: how well each hypothesis agrees with the weighted hypotheses of its list, itself included.

   `weights` has `rows` rows of one weight per hypothesis, finite and not negative. Each row gives
   one result, and is scaled to sum to 1 in every list; a list of zeros is weighted evenly.
   The functions take words, and return 0, or -1 if memory runs out. */
#ifndef LF_CONSENSUS_H
#define LF_CONSENSUS_H

#include "common.h"

typedef enum { LF_BY_BLEU, LF_BY_CHRF } lf_utility;

/* The number of statistics, which are laid out as the metric's own. */
int64_t lf_consensus_width(lf_utility utility);

/* Statistics against one reference that has the list's mean n-gram counts, in linear time.
   Statistic s of hypothesis j goes to stats[(row * width + s) * hyps.texts.count + j]. */
int lf_aggregate_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *stats);

/* The mean of BLEU+1 or chrF against each hypothesis in turn, in quadratic time and linear memory.
   That of hypothesis j goes to values[row * hyps.texts.count + j]. */
int lf_pairwise_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *values);

#endif
