#include "consensus.h"

#include "bleu.h"
#include "chrf.h"
#include "formula.h"
#include "walk.h"

enum { BLEU_ORDER = 4 };

/* Weights become integers with about this sum, so that equal texts get exactly equal values. */
static const double WHOLE = 0x1p36;

typedef struct {
    lf_utility utility;
    lf_walk walk;
    int64_t rows, stride;
    lf_buffer weights, sums; /* the list's integer weights, row by row, and the sum of each row */
} committee;

int64_t lf_consensus_width(lf_utility utility) { return utility == LF_BY_BLEU ? LF_BLEU_WIDTH : 3 * LF_CHRF_ORDER; }

static int64_t to_integers(const double *weights, int64_t count, int64_t *out) {
    double top = 0, sum = 0;
    int64_t whole = 0;
    for (int64_t j = 0; j < count; j++) top = weights[j] > top ? weights[j] : top;
    for (int64_t j = 0; j < count; j++) sum += top > 0 ? weights[j] / top : 1;
    for (int64_t j = 0; j < count; j++) whole += out[j] = (int64_t)((top > 0 ? weights[j] / top : 1) * WHOLE / sum + 0.5);
    return whole;
}

static void totals_of(const lf_walk *walk, int64_t text, double *totals) {
    for (int n = 0; n < walk->order; n++) totals[n] = (double)lf_walk_total(walk, text, n);
}

/* The metric's statistics from the n-gram totals of both sides and the matches. */
LF_INLINE void lay_out(lf_utility utility, const double *totals, const double *other, const double *matches, double *row) {
    if (utility == LF_BY_CHRF) {
        for (int n = 0; n < LF_CHRF_ORDER; n++) lf_chrf_order(row + 3 * n, totals[n], other[n], matches[n]);
        return;
    }
    row[0] = totals[0], row[1] = other[0];
    for (int n = 0; n < BLEU_ORDER; n++) row[2 + n] = matches[n], row[2 + BLEU_ORDER + n] = totals[n];
}

static void aggregate(committee *c, double *stats) {
    lf_walk *walk = &c->walk;
    int64_t width = lf_consensus_width(c->utility), clipped[LF_MAX_ORDER];
    for (int64_t r = 0; r < c->rows; r++) {
        const int64_t *weights = (int64_t *)c->weights.data + r * walk->count, whole = ((int64_t *)c->sums.data)[r];
        double totals[LF_MAX_ORDER], mean[LF_MAX_ORDER], matches[LF_MAX_ORDER], row[LF_MAX_STATISTICS];
        for (int n = 0; n < walk->order; n++) {
            int64_t sum = 0;
            for (int64_t j = 0; j < walk->count; j++) sum += weights[j] * lf_walk_total(walk, j, n);
            mean[n] = (double)sum / (double)whole;
        }
        lf_walk_from_sum(walk, weights, clipped);
        for (int64_t j = 0; j < walk->count; j++) {
            lf_walk_to(walk, j, whole, clipped);
            totals_of(walk, j, totals);
            for (int n = 0; n < walk->order; n++) matches[n] = (double)clipped[n] / (double)whole;
            lay_out(c->utility, totals, mean, matches, row);
            for (int64_t s = 0; s < width; s++) stats[(r * width + s) * c->stride + j] = row[s];
        }
    }
}

/* Adds what hypothesis `judge`, as the reference, gives hypothesis j. */
LF_INLINE void vote(committee *c, int64_t j, int64_t judge, const double *totals, const double *other,
                    const double *matches, double *values) {
    double row[3 * LF_CHRF_ORDER] = {0};
    const lf_utility utility = c->utility;
    lay_out(utility, totals, other, matches, row);
    double value = utility == LF_BY_BLEU ? lf_bleu_value(row, 1) : lf_chrf_value(row, 3 * LF_CHRF_ORDER);
    const int64_t *weights = (int64_t *)c->weights.data + judge;
    for (int64_t r = 0; r < c->rows; r++) values[r * c->stride + j] += value * (double)weights[r * c->walk.count];
}

/* Matches are symmetric, so each pair is counted once and votes both ways. */
static void pairwise(committee *c, double *values) {
    lf_walk *walk = &c->walk;
    double first[LF_MAX_ORDER] = {0}, second[LF_MAX_ORDER] = {0}, matches[LF_MAX_ORDER] = {0};
    int64_t clipped[LF_MAX_ORDER];
    for (int64_t r = 0; r < c->rows; r++) memset(values + r * c->stride, 0, (size_t)walk->count * sizeof(double));
    for (int64_t i = 0; i < walk->count; i++) {
        lf_walk_from_text(walk, i, clipped);
        totals_of(walk, i, first);
        for (int64_t j = i; j < walk->count; j++) {
            if (j > i) lf_walk_to(walk, j, 1, clipped);
            totals_of(walk, j, second);
            for (int n = 0; n < walk->order; n++) matches[n] = (double)clipped[n];
            vote(c, i, j, first, second, matches, values);
            if (j > i) vote(c, j, i, second, first, matches, values);
        }
        for (int64_t r = 0; r < c->rows; r++) values[r * c->stride + i] /= (double)((int64_t *)c->sums.data)[r];
    }
}

static int convene(committee *c, lf_texts words, int64_t first, int64_t count, const double *weights) {
    int64_t *integers = lf_reserve(&c->weights, (size_t)(c->rows * count) * sizeof(int64_t));
    int64_t *sums = lf_reserve(&c->sums, (size_t)c->rows * sizeof(int64_t));
    if (!integers || !sums) return -1;
    for (int64_t r = 0; r < c->rows; r++) sums[r] = to_integers(weights + r * c->stride + first, count, integers + r * count);
    lf_walk_restart(&c->walk);
    return lf_walk_record(&c->walk, words, first, count);
}

static int each_list(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows,
                     void (*decide)(committee *, double *), double *out) {
    committee c = {.utility = utility, .rows = rows, .stride = hyps.texts.count};
    c.walk.unit = utility == LF_BY_BLEU ? LF_WORDS : LF_LETTERS;
    c.walk.order = utility == LF_BY_BLEU ? BLEU_ORDER : LF_CHRF_ORDER;
    int status = 0;
    for (int64_t list = 0; list < hyps.count && !status; list++) {
        int64_t first = hyps.bounds[list], count = hyps.bounds[list + 1] - first;
        if (count && !(status = convene(&c, hyps.texts, first, count, weights))) decide(&c, out + first);
    }
    lf_walk_free(&c.walk), free(c.weights.data), free(c.sums.data);
    return status;
}

int lf_aggregate_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *stats) {
    return each_list(hyps, utility, weights, rows, aggregate, stats);
}

int lf_pairwise_consensus(lf_groups hyps, lf_utility utility, const double *weights, int64_t rows, double *values) {
    return each_list(hyps, utility, weights, rows, pairwise, values);
}
