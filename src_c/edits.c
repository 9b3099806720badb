#include "edits.h"

#include "symbols.h"
#include "ter.h"

typedef struct {
    lf_numbering table;
    lf_buffer hyp, ref, carries, band;
    lf_buffer marks; /* one word per symbol, zero between uses */
    int64_t marked;  /* how many of those there are */
    lf_ter ter;
} scratch;

/* Levenshtein distance by Myers' bit vectors (1999), 64 symbols of `ref` at a time. Bit i of `rises`
   or `falls` tells how the distance changes from row i to row i + 1 of the current column, and
   carries[j] how it changes from column j to j + 1 below the rows done. */
static int64_t levenshtein(const int32_t *hyp, int64_t n, const int32_t *ref, int64_t m, uint64_t *places, int8_t *carries) {
    int64_t head, tail;
    lf_shared_ends(hyp, n, ref, m, &head, &tail);
    hyp += head, ref += head, n -= head + tail, m -= head + tail;
    memset(carries, 1, (size_t)n);
    for (int64_t top = 0; top < m; top += 64) {
        int rows = m - top < 64 ? (int)(m - top) : 64;
        /* In Hyyro's terms: VP and VN mark the cells that are one more and one less than the cell
           above, HP and HN than the cell to the left, and D0 those that equal their diagonal. */
        uint64_t VP = ~UINT64_C(0), VN = 0;
        for (int i = 0; i < rows; i++) places[ref[top + i]] |= UINT64_C(1) << i;
        for (int64_t j = 0; j < n; j++) {
            uint64_t HP_in = carries[j] > 0, HN_in = carries[j] < 0, Eq = places[hyp[j]] | HN_in;
            uint64_t D0 = (((Eq & VP) + VP) ^ VP) | Eq | VN;
            uint64_t HP = VN | ~(D0 | VP), HN = VP & D0;
            carries[j] = (int8_t)((HP >> (rows - 1) & 1) - (HN >> (rows - 1) & 1));
            HP = HP << 1 | HP_in, HN = HN << 1 | HN_in;
            VP = HN | ~(D0 | HP), VN = HP & D0;
        }
        for (int i = 0; i < rows; i++) places[ref[top + i]] = 0;
    }
    for (int64_t j = 0; j < n; j++) m += carries[j];
    return m;
}

/* The edits that no reordering saves: the symbols of the longer side that the other lacks. */
static int64_t unmatched(const int32_t *hyp, int64_t n, const int32_t *ref, int64_t m, uint64_t *counts) {
    int64_t left = n > m ? n : m;
    for (int64_t i = 0; i < m; i++) counts[ref[i]]++;
    for (int64_t j = 0; j < n; j++) {
        uint64_t found = counts[hyp[j]] > 0;
        counts[hyp[j]] -= found, left -= (int64_t)found;
    }
    for (int64_t i = 0; i < m; i++) counts[ref[i]] = 0;
    return left;
}

/* The fewest substitutions among the alignments with `distance` edits, which are the fewest there are.
   That is the alignment with the most correct words, which sclite prefers too. -1 if memory runs out. */
static int64_t substitutions(const int32_t *hyp, int64_t n, const int32_t *ref, int64_t m, int64_t distance, lf_buffer *band) {
    const int64_t EDIT = INT64_C(1) << 30, FAR = INT64_MAX / 2; /* a cost is edits * EDIT + substitutions */
    int64_t free_edits = distance - llabs(m - n), head, tail;
    if (free_edits < 2) return free_edits;
    lf_shared_ends(hyp, n, ref, m, &head, &tail);
    hyp += head, ref += head, n -= head + tail, m -= head + tail;
    /* A step away from the diagonals between the two corners takes an edit, and so does the way back. */
    int64_t low = (m < n ? m - n : 0) - free_edits / 2, high = (m > n ? m - n : 0) + free_edits / 2;
    int64_t *row = lf_reserve(band, (size_t)(m + 1) * sizeof *row);
    if (!row) return -1;
    for (int64_t j = 0; j <= m; j++) row[j] = j <= high ? j * EDIT : FAR;
    for (int64_t i = 1; i <= n; i++) {
        int64_t first = i + low > 1 ? i + low : 1, last = i + high < m ? i + high : m;
        int64_t diagonal = row[first - 1], left = row[first - 1] = i + low <= 0 ? i * EDIT : FAR;
        for (int64_t j = first; j <= last; j++) {
            int64_t above = row[j], cost = diagonal + (hyp[i - 1] != ref[j - 1]) * (EDIT + 1);
            if (above + EDIT < cost) cost = above + EDIT;
            row[j] = left = left + EDIT < cost ? left + EDIT : cost, diagonal = above;
        }
    }
    return row[m] % EDIT;
}

/* The edits from the n symbols of s->hyp to the m of s->ref, or -1 if memory runs out. */
static int64_t count_edits(scratch *s, int64_t n, int64_t m, lf_error_rate rate) {
    int64_t limit = lf_symbol_limit(&s->table);
    uint64_t *marks = lf_reserve(&s->marks, (size_t)limit * sizeof(uint64_t));
    if (!marks || !lf_reserve(&s->carries, (size_t)n)) return -1;
    for (; s->marked < limit; s->marked++) marks[s->marked] = 0;
    int64_t distance = levenshtein(s->hyp.data, n, s->ref.data, m, marks, s->carries.data);
    if (rate == LF_MOSES_TER && distance > 1 && n && m) return lf_moses_ter_edits(&s->ter, s->hyp.data, n, s->ref.data, m);
    if (rate != LF_TER || !n || !m) return distance;
    return lf_ter_edits(&s->ter, s->hyp.data, n, s->ref.data, m, distance, unmatched(s->hyp.data, n, s->ref.data, m, marks));
}

static int count_list(lf_groups hyps, lf_groups refs, int64_t list, lf_error_rate rate, scratch *s, float *stats) {
    const lf_unit unit = rate == LF_CER ? LF_CHARACTERS : LF_WORDS;
    int64_t stride = hyps.texts.count, first, references = lf_references(refs, list, &first), total = 0;
    lf_numbering_restart(&s->table);
    for (int64_t ref = first; ref < first + references; ref++) {
        int64_t m = lf_symbols(&s->table, refs.texts, ref, unit, &s->ref);
        if (m < 0) return -1;
        total += m;
        for (int64_t j = hyps.bounds[list]; j < hyps.bounds[list + 1]; j++) {
            int64_t n = lf_symbols(&s->table, hyps.texts, j, unit, &s->hyp);
            int64_t edits = n < 0 ? -1 : count_edits(s, n, m, rate);
            if (edits < 0) return -1;
            if (ref > first && edits >= stats[j]) continue;
            int64_t deletions = 0, insertions = 0;
            if (rate == LF_WER) {
                int64_t replaced = substitutions(s->hyp.data, n, s->ref.data, m, edits, &s->band);
                if (replaced < 0) return -1;
                deletions = (edits - replaced + m - n) / 2, insertions = deletions + n - m;
            }
            stats[j] = (float)edits, stats[stride + j] = (float)n;
            stats[4 * stride + j] = (float)deletions, stats[5 * stride + j] = (float)insertions;
        }
    }
    double mean = (double)total / (double)references;
    for (int64_t j = hyps.bounds[list]; j < hyps.bounds[list + 1]; j++)
        stats[2 * stride + j] = (float)mean, stats[3 * stride + j] = (float)(mean - (float)mean);
    return 0;
}

int lf_edit_statistics(lf_groups hyps, lf_groups refs, lf_error_rate rate, float *stats) {
    scratch s;
    memset(&s, 0, sizeof s);
    int status = 0;
    for (int64_t list = 0; list < hyps.count && !status; list++) status = count_list(hyps, refs, list, rate, &s, stats);
    free(s.table.slots), free(s.hyp.data), free(s.ref.data), free(s.carries.data), free(s.band.data), free(s.marks.data);
    lf_ter_free(&s.ter);
    return status;
}
