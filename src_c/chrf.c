/* A list's walk visits its references and then its hypotheses, and is followed once per reference. */
#include "chrf.h"

#include "formula.h"
#include "walk.h"

static int count_list(lf_groups hyps, lf_groups refs, int64_t list, lf_walk *walks, int kinds, lf_buffer *scores,
                      float *stats) {
    int64_t first = hyps.bounds[list], count = hyps.bounds[list + 1] - first, first_ref;
    int64_t references = lf_references(refs, list, &first_ref), matches[2][LF_MAX_ORDER];
    double *best = lf_reserve(scores, (size_t)count * sizeof(double)), row[LF_MAX_STATISTICS];
    if (!best) return -1;
    for (lf_walk *walk = walks; walk < walks + kinds; walk++) {
        lf_walk_restart(walk);
        if (lf_walk_record(walk, refs.texts, first_ref, references)) return -1;
        if (lf_walk_record(walk, hyps.texts, first, count)) return -1;
    }
    for (int64_t ref = 0; ref < references; ref++) {
        for (int k = 0; k < kinds; k++) lf_walk_from_text(walks + k, ref, matches[k]);
        for (int64_t text = ref + 1; text < references + count; text++) {
            int64_t j = text - references, width = 0;
            for (int k = 0; k < kinds; k++) {
                lf_walk_to(walks + k, text, 1, matches[k]);
                for (int n = 0; n < walks[k].order; n++, width += 3)
                    lf_chrf_order(row + width, (double)lf_walk_total(walks + k, text, n),
                                  (double)lf_walk_total(walks + k, ref, n), (double)matches[k][n]);
            }
            if (j < 0) continue;
            double score = references > 1 ? lf_chrf_value(row, width) : 0;
            if (ref && score <= best[j]) continue;
            best[j] = score;
            for (int64_t s = 0; s < width; s++) stats[s * hyps.texts.count + first + j] = (float)row[s];
        }
    }
    return 0;
}

int lf_chrf_statistics(lf_groups hyps, lf_groups refs, int plus, float *stats) {
    lf_walk walks[2] = {{.unit = LF_LETTERS, .order = LF_CHRF_ORDER}, {.unit = LF_CHRF_WORDS, .order = LF_CHRF_WORD_ORDER}};
    lf_buffer scores = {0};
    int status = 0;
    for (int64_t list = 0; list < hyps.count && !status; list++)
        status = count_list(hyps, refs, list, walks, plus ? 2 : 1, &scores, stats);
    lf_walk_free(walks), lf_walk_free(walks + 1), free(scores.data);
    return status;
}
