/* Every tokeniser, metric and word feature. The input is two bytes of options, then lines: two lists of
   hypotheses, each after its references. Every input goes through every metric. */
#include <math.h>

#include "bleu.h"
#include "chrf.h"
#include "consensus.h"
#include "edits.h"
#include "harness.h"
#include "terms.h"
#include "tokenize.h"

enum { LISTS = 2, MOST_LINES = 24 };

/* The lines whose `side` is `wanted`, as words. */
static lf_groups words_of(const uint8_t **starts, const int *side, int lines, int wanted, lf_tokenizer kind) {
    uint8_t *data = block(starts[lines] - starts[0] + LF_SLACK, 1);
    int64_t *offsets = block(lines + 1, 8), *bounds = block(LISTS + 1, 8), count = 0;
    offsets[0] = bounds[0] = bounds[1] = 0;
    for (int i = 0; i < lines; i++) {
        if (side[i] != wanted) continue;
        int64_t length = starts[i + 1] - starts[i] - 1;
        memcpy(data + offsets[count], starts[i], (size_t)length);
        offsets[count + 1] = offsets[count] + length, count++;
        if (i < lines / 2) bounds[1] = count;
    }
    bounds[2] = count;
    size_t size = (size_t)(offsets[count] + LF_SLACK);
    lf_texts texts = {memcpy(block((int64_t)size, 1), data, size), offsets, count};
    uint8_t *out = block(2 * offsets[count] + count + LF_SLACK, 1);
    int64_t *ends = block(count + 1, 8), *counts = block(count, 8);
    CHECK(!lf_tokenize(texts, kind, out, ends));
    size = (size_t)(ends[count] + LF_SLACK);
    lf_texts words = {memcpy(block((int64_t)size, 1), out, size), ends, count};
    lf_count_words(words, counts);
    for (int64_t i = 0; i < count; i++) {
        int64_t spaces = 0;
        for (int64_t k = ends[i]; k < ends[i + 1]; k++) spaces += out[k] == ' ';
        CHECK(counts[i] == spaces && (ends[i] == ends[i + 1] || out[ends[i + 1] - 1] == ' '));
    }
    return (lf_groups){words, bounds, LISTS};
}

static void check_counts(const float *stats, int64_t count) {
    for (int64_t i = 0; i < count; i++) CHECK(fabsf(stats[i]) < 1e6f);
}

static void against_references(lf_groups hyps, lf_groups refs, int option) {
    int64_t n = hyps.texts.count, orders = LF_CHRF_ORDER + (option & 1) * LF_CHRF_WORD_ORDER;
    float *reused = block(LF_BLEU_WIDTH * n, 4), *recounted = block(LF_BLEU_WIDTH * n, 4);
    CHECK(!lf_bleu_statistics(hyps, refs, (lf_reference_length)(option % 3), 1, reused));
    CHECK(!lf_bleu_statistics(hyps, refs, (lf_reference_length)(option % 3), 0, recounted));
    CHECK(!memcmp(reused, recounted, (size_t)(LF_BLEU_WIDTH * n) * 4));
    check_counts(reused, LF_BLEU_WIDTH * n);
    float *chrf = block(3 * orders * n, 4), *edits[4];
    CHECK(!lf_chrf_statistics(hyps, refs, option & 1, chrf));
    check_counts(chrf, 3 * orders * n);
    for (int rate = LF_WER; rate <= LF_MOSES_TER; rate++) {
        CHECK(!lf_edit_statistics(hyps, refs, (lf_error_rate)rate, edits[rate] = block(LF_EDITS_WIDTH * n, 4)));
        check_counts(edits[rate], LF_EDITS_WIDTH * n);
    }
}

static void against_each_other(lf_groups hyps, int option) {
    static const double SIZES[] = {0, 1, 1e-300, 0.3, 1e300};
    int64_t n = hyps.texts.count, rows = 1 + (option & 1);
    double *weights = block(rows * n, 8);
    for (int64_t i = 0; i < rows * n; i++) weights[i] = SIZES[(option + i * (option >> 4)) % 5];
    for (int by = LF_BY_BLEU; by <= LF_BY_CHRF; by++) {
        int64_t size = rows * lf_consensus_width((lf_utility)by) * n;
        double *stats = block(size, 8), *values = block(rows * n, 8);
        CHECK(!lf_aggregate_consensus(hyps, (lf_utility)by, weights, rows, stats));
        CHECK(!lf_pairwise_consensus(hyps, (lf_utility)by, weights, rows, values));
        for (int64_t i = 0; i < size; i++) CHECK(stats[i] >= 0 && stats[i] < 1e6);
        for (int64_t i = 0; i < rows * n; i++) CHECK(values[i] >= 0 && values[i] < 100.001);
    }
}

static void terms(lf_groups hyps, lf_groups sources, int option) {
    lf_names names = {0};
    lf_term_rows rows = {.indptr = block(hyps.texts.count + 1, 8)};
    CHECK(!lf_count_terms(hyps, sources, (lf_term_kind)((option >> 1) % (LF_LEXICON + 1)), option & 1, &names, &rows));
    for (int64_t k = 0; k < rows.indptr[hyps.texts.count]; k++) CHECK(((int32_t *)rows.indices.data)[k] < names.count);
    lf_names_free(&names), free(rows.indices.data), free(rows.values.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    const uint8_t *starts[MOST_LINES + 1] = {data + 2}, *end = data + size, *feed;
    int lines = 0, side[MOST_LINES];
    while (lines < MOST_LINES && (feed = memchr(starts[lines], '\n', (size_t)(end - starts[lines])))) starts[++lines] = feed + 1;
    for (int i = 0; i < lines; i++) side[i] = (i < lines / 2 ? i : i - lines / 2) < (data[0] >> 3) % 3;
    lf_tokenizer kind = (lf_tokenizer)((data[0] & 7) % (LF_SPACES + 1));
    lf_groups hyps = words_of(starts, side, lines, 0, kind), refs = words_of(starts, side, lines, 1, kind);
    against_references(hyps, refs, data[1]);
    against_each_other(hyps, data[1]);
    terms(hyps, refs, data[1]);
    release();
    return 0;
}
