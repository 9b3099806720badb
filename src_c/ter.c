/* Cell (i, j) of `forward` is the cost of turning the first i words of the hypothesis into the first
   j of the reference, and of `backward` that of the rest. A shift changes only a stretch of words,
   so trying it fills only that stretch's rows and joins the last of them to `backward`. */
#include "ter.h"

#include <math.h>

enum { BEAM = 25, LONGEST_SHIFT = 10, FARTHEST_SHIFT = 50, MOST_TRIED = 1000, UNREACHABLE = 1 << 29 };

/* Row i holds columns low .. high - 1 at cells[origin + j], between cells that stay unreachable
   as far as its neighbours look. */
typedef struct { int64_t low, high, origin; } row;

/* Moves `length` words from `start` to before word `target`. */
typedef struct { int64_t start, length, target; } shift;

typedef struct {
    int32_t *hyp;
    const int32_t *ref;
    int64_t n, m;
    row *rows;
    int32_t *forward, *backward, *trial;
    int32_t *moved;                   /* the hypothesis' changed stretch under the shift being tried */
    int32_t *after;                   /* after[j]: the hypothesis words aligned up to reference word j - 1 */
    int32_t *hyp_errors, *ref_errors; /* how many words from each position on are wrong */
    shift *shifts;
} search;

LF_INLINE int32_t cheaper(int32_t a, int32_t b) { return a < b ? a : b; }
LF_INLINE int64_t lower(int64_t a, int64_t b) { return a < b ? a : b; }
LF_INLINE int64_t higher(int64_t a, int64_t b) { return a > b ? a : b; }

/* Lays the beam along the line from corner to corner, and returns the number of cells. */
static int64_t lay_beam(row *rows, int64_t n, int64_t m) {
    double slope = (double)m / (double)n;
    int64_t beam = slope / 2 > BEAM ? (int64_t)ceil(slope / 2 + BEAM) : BEAM, cells = 0;
    rows[0] = (row){0, m + 1, 0};
    for (int64_t i = 1; i <= n; i++) {
        int64_t middle = (int64_t)((double)i * slope);
        rows[i] = (row){higher(0, middle - beam), i == n ? m + 1 : lower(m + 1, middle + beam), 0};
    }
    for (int64_t i = 0; i <= n; i++) {
        int64_t from = rows[i ? i - 1 : 0].low - 1, to = higher(rows[i].high, rows[lower(i + 1, n)].high) + 1;
        rows[i].origin = cells - from;
        cells += to - from;
    }
    return cells;
}

static int prepare(search *s, lf_ter *scratch) {
    const int64_t n = s->n, m = s->m;
    if (!(s->rows = lf_reserve(&scratch->rows, (size_t)(n + 1) * sizeof(row)))) return -1;
    int64_t cells = lay_beam(s->rows, n, m);
    s->forward = lf_reserve(&scratch->cells, (size_t)(3 * cells) * sizeof(int32_t));
    s->moved = lf_reserve(&scratch->numbers, (size_t)(2 * (n + 1) + 2 * (m + 1)) * sizeof(int32_t));
    s->shifts = lf_reserve(&scratch->shifts, (MOST_TRIED + LONGEST_SHIFT + 1) * sizeof(shift));
    if (!s->forward || !s->moved || !s->shifts) return -1;
    s->backward = s->forward + cells, s->trial = s->backward + cells;
    s->hyp_errors = s->moved + n + 1, s->ref_errors = s->hyp_errors + n + 1, s->after = s->ref_errors + m + 1;
    for (int64_t k = 0; k < 3 * cells; k++) s->forward[k] = UNREACHABLE;
    for (int64_t j = 0; j <= m; j++) s->forward[s->rows[0].origin + j] = (int32_t)j;
    for (int64_t j = s->rows[n].low; j <= m; j++) s->backward[s->rows[n].origin + j] = (int32_t)(m - j);
    return 0;
}

/* Fills rows from + 1 .. to of `cells` for these words, starting from row `from` of `forward`. */
static void fill_forward(const search *s, const int32_t *words, int64_t from, int64_t to, int32_t *cells) {
    const int32_t *above = s->forward + s->rows[from].origin, *ref = s->ref;
    for (int64_t i = from + 1; i <= to; i++) {
        const row r = s->rows[i];
        int32_t *restrict here = cells + r.origin, word = words[i - 1], best = UNREACHABLE;
        if (!r.low) here[0] = above[0] + 1;
        for (int64_t j = higher(r.low, 1); j < r.high; j++) here[j] = cheaper(above[j - 1] + (word != ref[j - 1]), above[j] + 1);
        for (int64_t j = r.low; j < r.high; j++) here[j] = (best = cheaper(best, here[j] - (int32_t)j)) + (int32_t)j;
        above = here;
    }
}

/* Fills the rows of `backward` below `from`, down to row 1. */
static void fill_backward(const search *s, int64_t from) {
    const int32_t *ref = s->ref;
    for (int64_t i = from - 1; i > 0; i--) {
        const row r = s->rows[i];
        const int32_t *below = s->backward + s->rows[i + 1].origin;
        int32_t *restrict here = s->backward + r.origin, word = s->hyp[i], best = UNREACHABLE;
        if (r.high > s->m) here[s->m] = below[s->m] + 1;
        for (int64_t j = r.low, end = lower(r.high, s->m); j < end; j++) here[j] = cheaper(below[j + 1] + (word != ref[j]), below[j] + 1);
        for (int64_t j = r.high - 1; j >= r.low; j--) here[j] = (best = cheaper(best, here[j] + (int32_t)j)) - (int32_t)j;
    }
}

/* Traces the cheapest path back, preferring a match or substitution, then an extra hypothesis word. */
static void align(const search *s) {
    int64_t i = s->n, j = s->m;
    s->hyp_errors[i] = s->ref_errors[j] = s->after[0] = 0;
    while (i || j) {
        const int32_t *above = s->forward + s->rows[i ? i - 1 : 0].origin;
        int32_t cost = s->forward[s->rows[i].origin + j], wrong = !i || !j || s->hyp[i - 1] != s->ref[j - 1];
        int both = i && j && above[j - 1] + wrong == cost, extra = !both && i && above[j] + 1 == cost;
        wrong |= !both;
        if (!extra) s->after[j] = (int32_t)i, s->ref_errors[j - 1] = s->ref_errors[j] + wrong, j--;
        if (both || extra) s->hyp_errors[i - 1] = s->hyp_errors[i] + wrong, i--;
    }
}

/* Lists the shifts that bring a span with an error to where the reference has it and has an error.
   Stops once there are `most`. */
static int64_t list_shifts(const search *s, int64_t most) {
    int64_t count = 0;
    for (int64_t i = 0; i < s->n; i++)
        for (int64_t j = higher(0, i - FARTHEST_SHIFT), end = lower(s->m, i + FARTHEST_SHIFT + 1); j < end; j++) {
            if (LF_LIKELY(s->hyp[i] != s->ref[j])) continue;
            int64_t longest = lower(LONGEST_SHIFT, lower(s->n - i, s->m - j)), aligned = s->after[j + 1] - 1;
            if (aligned >= i) longest = lower(longest, aligned - i); /* a span does not move into itself */
            for (int64_t length = 1; length <= longest && s->hyp[i + length - 1] == s->ref[j + length - 1]; length++) {
                if (s->hyp_errors[i] == s->hyp_errors[i + length] || s->ref_errors[j] == s->ref_errors[j + length]) continue;
                for (int64_t k = j; k <= j + length; k++)
                    if (k == j || s->after[k] != s->after[k - 1]) s->shifts[count++] = (shift){i, length, s->after[k]};
                if (count >= most) return count;
            }
        }
    return count;
}

/* Writes the words that a shift changes, from .. to - 1, to the same places of s->moved. */
static void rearrange(const search *s, shift move, int64_t *from, int64_t *to) {
    /* A target within the span, or just after it, is where the span is to start. */
    int64_t end = move.start + move.length;
    int64_t start = move.target > end ? move.target - move.length : lower(move.target, s->n - move.length);
    *from = lower(start, move.start), *to = higher(start + move.length, end);
    int64_t cut = start < move.start ? move.start : end;
    memcpy(s->moved + *from, s->hyp + cut, (size_t)(*to - cut) * sizeof(int32_t));
    memcpy(s->moved + *from + (*to - cut), s->hyp + *from, (size_t)(cut - *from) * sizeof(int32_t));
}

static int32_t cost_after(const search *s, shift move) {
    int64_t from, to;
    rearrange(s, move, &from, &to);
    fill_forward(s, s->moved, from, to, s->trial);
    const row r = s->rows[to];
    int32_t cost = UNREACHABLE;
    for (int64_t j = r.low; j < r.high; j++) cost = cheaper(cost, s->trial[r.origin + j] + s->backward[r.origin + j]);
    return cost;
}

/* Between shifts of equal gain: the longest, then the earliest, then the earliest target. */
LF_INLINE int preferred(shift a, shift b) {
    return a.length != b.length ? a.length > b.length : a.start != b.start ? a.start < b.start : a.target < b.target;
}

int64_t lf_ter_edits(lf_ter *scratch, int32_t *hyp, int64_t n, const int32_t *ref, int64_t m, int64_t distance,
                     int64_t least) {
    /* A shift costs 1, so within 1 of `least` none can lower the total. A path this cheap is in the beam. */
    if (distance <= least + 1 && distance < BEAM - 1) return distance;
    search s = {.hyp = hyp, .ref = ref, .n = n, .m = m};
    if (prepare(&s, scratch)) return -1;
    for (int64_t made = 0, tried = 0, from = 0, to = n;; made++) {
        fill_forward(&s, hyp, from, n, s.forward);
        int32_t cost = s.forward[s.rows[n].origin + m], best_cost = cost;
        if (cost <= least + 1) return made + cost;
        align(&s);
        int64_t count = list_shifts(&s, MOST_TRIED - tried);
        /* The round that reaches the limit is not applied. */
        if (!count || (tried += count) >= MOST_TRIED) return made + cost;
        fill_backward(&s, to);
        shift best = s.shifts[0];
        for (const shift *move = s.shifts; move < s.shifts + count; move++) {
            int32_t found = cost_after(&s, *move);
            if (found < best_cost || (found == best_cost && preferred(*move, best))) best = *move, best_cost = found;
        }
        if (best_cost == cost) return made + cost;
        rearrange(&s, best, &from, &to);
        memcpy(hyp + from, s.moved + from, (size_t)(to - from) * sizeof(int32_t));
    }
}

void lf_ter_free(lf_ter *scratch) {
    free(scratch->rows.data), free(scratch->cells.data), free(scratch->numbers.data), free(scratch->shifts.data);
}
