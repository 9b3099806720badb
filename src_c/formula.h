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
    LF_CHRF,          /* per order: the hypothesis' n-grams, the reference's, and the matches */
    LF_ERROR_RATE,    /* edits, hypothesis length, and reference length in two parts */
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

/* F2 of the mean precision and mean recall over the orders that both sides have. The arithmetic is
   in sacreBLEU's order, so that ties between references fall as they do there. */
LF_INLINE double lf_chrf_value(const double *s, int64_t width) {
    double precision = 0, recall = 0, orders = 0;
    for (int64_t k = 0; k + 2 < width; k += 3)
        if (s[k] > 0 && s[k + 1] > 0) precision += s[k + 2] / s[k], recall += s[k + 2] / s[k + 1], orders++;
    if (!(precision + recall > 0)) return 0;
    precision /= orders, recall /= orders;
    return 100 * (5 * precision * recall / (4 * precision + recall));
}

LF_INLINE double lf_error_rate_value(const double *s) {
    double length = s[2] + s[3];
    return 100 * (length > 0 ? s[0] / length : s[0] > 0);
}

/* The value on the metric's usual scale. `s` has LF_MAX_STATISTICS entries, `width` of them in use. */
static inline double lf_value(lf_formula formula, const double *s, int64_t width) {
    switch (formula) {
    case LF_BLEU: return lf_bleu_value(s, 4);
    case LF_BLEU_PLUS_ONE: return lf_bleu_value(s, 1);
    case LF_BLEU_MOSES: return lf_bleu_value(s, 0);
    case LF_MEAN: return s[1] > 0 ? s[0] / s[1] : 0;
    case LF_CHRF: return lf_chrf_value(s, width);
    case LF_ERROR_RATE: return lf_error_rate_value(s);
    }
    return NAN;
}

#endif
