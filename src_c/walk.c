#include "walk.h"

void lf_walk_restart(lf_walk *walk) {
    lf_numbering_restart(&walk->words);
    lf_numbering_restart(&walk->grams);
    walk->count = 0;
}

/* The number of the n-gram of `symbol` after the last `context` symbols of n-gram `before`. Nearly
   always it is known, and one look-up serves for all orders. */
LF_INLINE int32_t extend(lf_numbering *grams, lf_suffixes *suffixes, int32_t before, int context, int32_t symbol) {
    int32_t known = grams->count, found = 0;
    int n = context;
    for (; n >= 0; n--) {
        int32_t gram = lf_number_of(grams, n ? suffixes[before].gram[n - 1] : 0, (uint32_t)symbol);
        if (LF_LIKELY(gram <= known)) {
            found = gram;
            break;
        }
    }
    /* The new n-grams were numbered from the longest down. */
    for (int32_t gram = grams->count; gram > known; found = gram--) {
        suffixes[gram] = suffixes[found];
        suffixes[gram].gram[++n] = gram;
    }
    return found;
}

static int record_text(lf_walk *walk, lf_texts words, int64_t index) {
    lf_stop *stops = walk->stops.data, last = walk->count ? stops[walk->count - 1] : (lf_stop){0};
    int64_t length = lf_symbols(&walk->words, words, index, walk->unit, &walk->symbols), head, tail;
    if (length < 0) return -1;
    const int32_t *symbols = walk->symbols.data;
    lf_shared_ends(symbols, length, walk->last_symbols.data, last.length, &head, &tail);
    /* The n-grams that end early in the shared tail start before it. */
    tail = tail < walk->order ? 0 : tail - (walk->order - 1);
    int64_t dropped = last.length - head - tail, added = length - head - tail;
    lf_stop stop = {last.end, last.end + dropped, last.end + dropped + added, length};

    size_t most = (size_t)(walk->grams.count + 1 + added * walk->order);
    lf_suffixes *suffixes = lf_reserve(&walk->suffixes, most * sizeof(lf_suffixes));
    int32_t *changes = lf_reserve(&walk->changes, (size_t)stop.end * sizeof(int32_t));
    int32_t *grams = lf_reserve(&walk->last_grams, (size_t)length * sizeof(int32_t));
    if (!suffixes || !changes || !grams || lf_numbering_reserve(&walk->grams, added * walk->order)) return -1;
    suffixes[0] = (lf_suffixes){{0}};

    memcpy(changes + stop.drops, grams + head, (size_t)dropped * sizeof(int32_t));
    memmove(grams + head + added, grams + head + dropped, (size_t)tail * sizeof(int32_t));
    lf_numbering table = walk->grams;
    int32_t gram = head ? grams[head - 1] : 0;
    for (int64_t i = head, longest = walk->order - 1; i < head + added; i++)
        grams[i] = gram = extend(&table, suffixes, gram, (int)(i < longest ? i : longest), symbols[i]);
    walk->grams = table;
    memcpy(changes + stop.adds, grams + head, (size_t)added * sizeof(int32_t));

    lf_buffer older = walk->last_symbols;
    walk->last_symbols = walk->symbols, walk->symbols = older;
    stops[walk->count++] = stop;
    return 0;
}

int lf_walk_record(lf_walk *walk, lf_texts words, int64_t first, int64_t count) {
    if (!lf_reserve(&walk->stops, (size_t)(walk->count + count) * sizeof(lf_stop))) return -1;
    if (!lf_reserve(&walk->last_symbols, 0)) return -1;
    for (int64_t i = first; i < first + count; i++)
        if (record_text(walk, words, i)) return -1;
    return lf_reserve(&walk->spare, ((size_t)walk->grams.count + 1) * sizeof(int64_t)) ? 0 : -1;
}

void lf_walk_free(lf_walk *walk) {
    free(walk->words.slots), free(walk->grams.slots);
    free(walk->stops.data), free(walk->changes.data), free(walk->suffixes.data), free(walk->spare.data);
    free(walk->symbols.data), free(walk->last_symbols.data), free(walk->last_grams.data);
}

static int64_t *clear_limits(lf_walk *walk) {
    int64_t *spare = memset(walk->spare.data, 0, ((size_t)walk->grams.count + 1) * sizeof(int64_t));
    spare[0] = INT64_MIN / 2; /* number 0 is no n-gram and never matches */
    return spare;
}

void lf_walk_from_text(lf_walk *walk, int64_t text, int64_t *matches) {
    clear_limits(walk);
    for (int n = 0; n < walk->order; n++) matches[n] = lf_walk_total(walk, text, n);
}

void lf_walk_from_sum(lf_walk *walk, const int64_t *weights, int64_t *matches) {
    const lf_stop *stops = walk->stops.data;
    const lf_suffixes *suffixes = walk->suffixes.data;
    const int32_t *changes = walk->changes.data;
    int64_t *sums = clear_limits(walk), onward = 0;
    /* A change holds for its text and all that follow. */
    for (int64_t text = walk->count - 1; text >= 0; text--) {
        lf_stop stop = stops[text];
        onward += weights[text];
        for (int64_t i = stop.drops; i < stop.adds; i++) sums[changes[i]] -= onward;
        for (int64_t i = stop.adds; i < stop.end; i++) sums[changes[i]] += onward;
    }
    /* So far each position has counted for its longest n-gram only: pass the sums down. */
    for (int n = walk->order - 1; n > 0; n--)
        for (int32_t gram = 1; gram <= walk->grams.count; gram++)
            sums[suffixes[gram].gram[n - 1]] += suffixes[gram].gram[n] == gram ? sums[gram] : 0;
    memset(matches, 0, (size_t)walk->order * sizeof(int64_t));
}

/* How much of one more occurrence fits under a limit. */
LF_INLINE int64_t fitting(int64_t spare, int64_t one) {
    if (one == 1) return spare > 0;
    int64_t capped = spare < one ? spare : one;
    return capped & ~(capped >> 63);
}

LF_INLINE void move(lf_walk *walk, int64_t text, int order, int64_t one, int64_t *matches) {
    const lf_stop stop = ((const lf_stop *)walk->stops.data)[text];
    const lf_suffixes *suffixes = walk->suffixes.data;
    const int32_t *changes = walk->changes.data;
    int64_t *spare = walk->spare.data, gained[LF_MAX_ORDER] = {0};
    for (int64_t i = stop.drops; i < stop.adds; i++)
        for (int n = 0; n < order; n++) gained[n] -= fitting(spare[suffixes[changes[i]].gram[n]] += one, one);
    for (int64_t i = stop.adds; i < stop.end; i++)
        for (int n = 0; n < order; n++) gained[n] += fitting((spare[suffixes[changes[i]].gram[n]] -= one) + one, one);
    for (int n = 0; n < order; n++) matches[n] += gained[n];
}

void lf_walk_to(lf_walk *walk, int64_t text, int64_t one, int64_t *matches) {
    /* The longest loops are worth compiling for their constants. */
    if (walk->order == LF_MAX_ORDER && one == 1) move(walk, text, LF_MAX_ORDER, 1, matches);
    else if (walk->order == LF_MAX_ORDER) move(walk, text, LF_MAX_ORDER, one, matches);
    else move(walk, text, walk->order, one, matches);
}
