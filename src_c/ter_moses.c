/* TER as Moses' tuning programs count it. Their search differs from sacreBLEU's in three ways: the
   reference's words are the ones that move, each round tries only the first ten shifts that it finds,
   and the beam is 10 edits around the best cell of a column, not a band around the diagonal. */
#include "ter.h"

enum { BEAM = 10, LONGEST_SHIFT = 10, FARTHEST_SHIFT = 25, MOST_TRIED = 10, UNREACHABLE = 1 << 29 };

/* How a cell was reached: by a word of both sides, of the moving side alone, or of the fixed one. */
enum { BOTH, MOVING, FIXED };

/* The `length` words at `from` are to start at `to`. */
typedef struct { int64_t from, length, to; } shift;

typedef struct {
    int32_t *moving;
    const int32_t *fixed;
    int64_t n, m;
    int32_t *trial, *columns;
    int32_t *partner;                      /* the moving word at each fixed word, or the next one */
    int32_t *moving_errors, *fixed_errors; /* how many words from each position on are wrong */
    uint8_t *steps;                        /* (n + 1, m + 1) */
} search;

/* The edit distance from these n words to the fixed ones, within the beam. It fills s->steps. */
static int32_t distance(const search *s, const int32_t *words) {
    const int64_t n = s->n, m = s->m;
    int32_t *here = s->columns, *next = here + m + 2, limit = UNREACHABLE - 1;
    for (int64_t i = 0; i <= m; i++) here[i] = i ? UNREACHABLE : 0;
    for (int64_t j = 0;; j++) {
        uint8_t *step = s->steps + j * (m + 1), *next_step = step + m + 1;
        int32_t best = UNREACHABLE - 1 - BEAM;
        if (j == n) limit = UNREACHABLE - 1;
        for (int64_t i = 0; i <= m; i++) next[i] = UNREACHABLE;
        for (int64_t i = 0; i <= m; i++) {
            int32_t cost = here[i];
            if (cost > limit) continue;
            if (j < n && i < m) {
                next[i + 1] = cost + (words[j] != s->fixed[i]), next_step[i + 1] = BOTH;
                if (next[i + 1] < best) best = next[i + 1];
            }
            if (j < n && cost + 1 < next[i]) next[i] = cost + 1, next_step[i] = MOVING;
            if (i < m && cost + 1 < here[i + 1]) here[i + 1] = cost + 1, step[i + 1] = FIXED;
        }
        if (j == n) return here[m];
        int32_t *done = here;
        here = next, next = done, limit = best + BEAM;
    }
}

/* Follows the steps of the last `distance` back. */
static void align(const search *s) {
    int64_t j = s->n, i = s->m;
    s->moving_errors[j] = s->fixed_errors[i] = 0;
    while (i || j) {
        int step = s->steps[j * (s->m + 1) + i], wrong = step != BOTH || s->moving[j - 1] != s->fixed[i - 1];
        if (step != FIXED) j--, s->moving_errors[j] = s->moving_errors[j + 1] + wrong;
        if (step != MOVING) i--, s->fixed_errors[i] = s->fixed_errors[i + 1] + wrong, s->partner[i] = (int32_t)j;
    }
}

/* A span goes before an earlier `target` word and after a later one. */
static shift shift_to(const search *s, int64_t from, int64_t length, int64_t target) {
    if (target >= s->n) target = s->n - 1;
    int64_t to = target >= from + length ? target - length + 1 : target;
    return (shift){from, length, to + length > s->n ? s->n - length : to};
}

/* The first shifts that bring a span with an error to where the fixed side has it and has an error. */
static int64_t list_shifts(const search *s, shift shifts[MOST_TRIED]) {
    int64_t count = 0;
    for (int64_t from = 0; from < s->n; from++)
        for (int64_t length = 1, occurs = 1; occurs && length <= LONGEST_SHIFT && from + length <= s->n; length++) {
            if (s->moving_errors[from] == s->moving_errors[from + length]) continue;
            occurs = 0;
            for (int64_t i = 0; i + length <= s->m; i++) {
                if (s->fixed[i] != s->moving[from] || memcmp(s->fixed + i, s->moving + from, (size_t)length * sizeof(int32_t))) continue;
                int64_t way = s->partner[i] - from;
                if ((way >= 0 && way < length) || llabs(way) > FARTHEST_SHIFT) continue;
                occurs = 1;
                if (s->fixed_errors[i] == s->fixed_errors[i + length]) continue;
                for (int64_t k = i - 1; k < i + length; k++) {
                    if (k >= 0 && (s->partner[k] == from || (k != i && s->partner[k] == s->partner[i]))) continue;
                    shifts[count++] = shift_to(s, from, length, k < 0 ? 0 : s->partner[k]);
                    if (count == MOST_TRIED) return count;
                }
            }
        }
    return count;
}

/* Writes the moving words after a shift to s->trial. */
static void rearrange(const search *s, shift move) {
    for (int64_t j = 0; j < s->n; j++) {
        int64_t other = j < move.to ? j : j - move.length; /* its place among the words that stay */
        int is_moved = j >= move.to && j < move.to + move.length;
        s->trial[j] = s->moving[is_moved ? move.from + j - move.to : other < move.from ? other : other + move.length];
    }
}

int64_t lf_moses_ter_edits(lf_ter *scratch, const int32_t *hyp, int64_t hyp_length, const int32_t *ref, int64_t ref_length) {
    const int64_t n = ref_length, m = hyp_length;
    search s = {.fixed = hyp, .n = n, .m = m};
    s.moving = lf_reserve(&scratch->numbers, (size_t)(3 * (n + 1) + 4 * (m + 2)) * sizeof(int32_t));
    s.steps = lf_reserve(&scratch->cells, (size_t)((n + 1) * (m + 1)));
    if (!s.moving || !s.steps) return -1;
    s.trial = s.moving + n + 1, s.moving_errors = s.trial + n + 1, s.fixed_errors = s.moving_errors + n + 1;
    s.partner = s.fixed_errors + m + 2, s.columns = s.partner + m + 2;
    memcpy(s.moving, ref, (size_t)n * sizeof(int32_t));
    for (int64_t made = 0;; made++) {
        int32_t cost = distance(&s, s.moving), best_cost = cost;
        align(&s);
        shift shifts[MOST_TRIED], *best = NULL;
        int64_t count = list_shifts(&s, shifts);
        /* Longer spans come first. One of `length` words is taken to save at most twice as many edits. */
        for (int64_t length = LONGEST_SHIFT; length; length--)
            for (shift *move = shifts; move < shifts + count; move++) {
                if (move->length != length || (best && cost - (best_cost + 1) >= 2 * length)) continue;
                rearrange(&s, *move);
                int32_t found = distance(&s, s.trial);
                if (found < best_cost) best = move, best_cost = found;
            }
        if (!best) return made + cost;
        rearrange(&s, *best);
        memcpy(s.moving, s.trial, (size_t)n * sizeof(int32_t));
    }
}
