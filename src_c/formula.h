/* From statistics, of one sentence or summed over many, to a metric's value. */
#ifndef LF_FORMULA_H
#define LF_FORMULA_H

#include <math.h>

#include "common.h"

#define LF_MAX_STATISTICS 32

typedef enum {
    LF_BLEU,          /* unsmoothed */
    LF_BLEU_PLUS_ONE, /* adds one to orders 2 to 4, as sacreBLEU's add-k does */
    LF_BLEU_MOSES,    /* adds one to every order */
    LF_MEAN,          /* a sum and a count */
} lf_formula;

/* `smoothed` is the first order, counted from 0, that gets one added. */
LF_INLINE double lf_bleu_value(const double *s, int smoothed) {
    double matches = 1, totals = 1;
    for (int n = 0; n < 4; n++) {
        matches *= s[2 + n] + (n >= smoothed);
        totals *= s[6 + n] + (n >= smoothed);
    }
    if (!(matches > 0 && totals > 0)) return 0;
    double brevity = s[0] >= s[1] ? 1 : s[0] > 0 ? exp(1 - s[1] / s[0]) : 0;
    return 100 * brevity * sqrt(sqrt(matches / totals));
}

/* The value on the metric's usual scale. `s` has LF_MAX_STATISTICS entries, `width` of them in use. */
static inline double lf_value(lf_formula formula, const double *s, int64_t width) {
    (void)width;
    switch (formula) {
    case LF_BLEU: return lf_bleu_value(s, 4);
    case LF_BLEU_PLUS_ONE: return lf_bleu_value(s, 1);
    case LF_BLEU_MOSES: return lf_bleu_value(s, 0);
    case LF_MEAN: return s[1] > 0 ? s[0] / s[1] : 0;
    }
    return NAN;
}

#endif
