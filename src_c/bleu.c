/* A list's reference n-grams are numbered once, from 1; number 0 stands for every other n-gram and
   never matches. An n-gram is found from the number of its first n - 1 words and of its last word.
   The words counted so far form a stack, so the next hypothesis pops back to the prefix that it
   shares with this one and pushes only the rest. */
#include "bleu.h"

enum { ORDER = 4 };

typedef struct { const uint8_t *start; uint64_t head; int32_t length, gram; } word_slot;
typedef struct { uint64_t key; int32_t gram; } pair_slot;

/* One word of the text: the n-grams that end with it, the matches up to it, and where it ends. */
typedef struct { int32_t gram[ORDER], matches[ORDER], end; } step;

typedef struct {
    word_slot *words;
    pair_slot *pairs;
    int word_shift, pair_shift; /* 64 minus the bits of each table's size */
    int32_t grams;
    int32_t *spare; /* per n-gram: its clipping limit minus its count on the stack */
    step *steps;    /* steps[0] is the empty text */
    int64_t depth;
} counter;

static const uint64_t SPREAD = UINT64_C(0x9E3779B97F4A7C15);

/* The number of a word. With `learn`, a new word gets the next one. */
LF_INLINE int32_t word_number(counter *c, const uint8_t *p, int32_t length, int learn) {
    uint64_t head = lf_load_upto8(p, length < 8 ? length : 8), mask = ~UINT64_C(0) >> c->word_shift;
    uint64_t tail = lf_load8(p + (length > 8 ? length - 8 : 0)) & -(uint64_t)(length > 8);
    for (uint64_t i = (head + tail * 31) * SPREAD >> c->word_shift;; i = (i + 1) & mask) {
        word_slot *slot = c->words + i;
        int same = (slot->head == head) & (slot->length == length);
        if (LF_UNLIKELY(same & (length > 8))) same = !memcmp(slot->start + 8, p + 8, (size_t)length - 8);
        /* An empty slot holds 0, so hit and miss share one predictable branch. */
        if (LF_LIKELY(!(slot->gram & (same - 1)))) {
            if (learn && !slot->gram) *slot = (word_slot){p, head, length, ++c->grams};
            return slot->gram;
        }
    }
}

/* The number of the n-gram that extends `prefix` by `word`. */
LF_INLINE int32_t gram_number(counter *c, int32_t prefix, int32_t word, int learn) {
    uint64_t key = (uint64_t)prefix << 32 | (uint32_t)word, mask = ~UINT64_C(0) >> c->pair_shift;
    for (uint64_t i = key * SPREAD >> c->pair_shift;; i = (i + 1) & mask) {
        pair_slot *slot = c->pairs + i;
        if (LF_LIKELY(!(slot->gram & -(int32_t)(slot->key != key)))) {
            if (learn && prefix && !slot->gram) *slot = (pair_slot){key, ++c->grams};
            return slot->gram;
        }
    }
}

/* Pushes the words of `text` that are not on the stack yet. */
LF_INLINE void push_rest(counter *c, const uint8_t *text, int64_t size, int learn) {
    step *top = c->steps + c->depth;
    int32_t *spare = c->spare, start = top->end;
    for (int64_t block = start; block < size; block += 64) {
        for (uint64_t ends = lf_find64(text + block, ' ') & lf_low_bits(size - block); ends; ends &= ends - 1) {
            int32_t end = (int32_t)block + __builtin_ctzll(ends);
            int32_t word = word_number(c, text + start, end - start, learn);
            for (int n = 0; n < ORDER; n++) {
                int32_t gram = n ? gram_number(c, top->gram[n - 1], word, learn) : word;
                top[1].gram[n] = gram;
                top[1].matches[n] = top->matches[n] + (spare[gram] > 0);
                spare[gram]--;
            }
            (++top)->end = start = end + 1;
        }
    }
    c->depth = top - c->steps;
}

/* Pops the words that reach past the first `kept` bytes. */
LF_INLINE void pop_to(counter *c, int64_t kept) {
    step *top = c->steps + c->depth;
    for (; top->end > kept; top--)
        for (int n = 0; n < ORDER; n++) c->spare[top->gram[n]]++;
    c->depth = top - c->steps;
}

typedef struct { lf_buffer words, pairs, spare, limits, steps, lengths; } scratch;

static int make_room(counter *c, scratch *s, int64_t bytes) {
    if (!(c->steps = lf_reserve(&s->steps, (size_t)(bytes + 1) * sizeof(step)))) return -1;
    c->steps[0] = (step){{0}, {0}, 0};
    return 0;
}

/* Numbers the n-grams of references first .. last - 1 and sets their limits and lengths. */
static int prepare(counter *c, scratch *s, lf_texts refs, int64_t first, int64_t last) {
    int64_t bytes = refs.offsets[last] - refs.offsets[first], words = 0;
    for (int64_t i = refs.offsets[first]; i < refs.offsets[last]; i++) words += refs.data[i] == ' ';
    /* Sparse tables make collisions, and so mispredicted branches, rare. */
    int64_t word_slots = lf_table_size(8 * words), pair_slots = lf_table_size(32 * words);
    size_t gram_bytes = (size_t)(ORDER * words + 1) * sizeof(int32_t);
    int32_t *limits = lf_zeroed(&s->limits, gram_bytes);
    int64_t *lengths = lf_reserve(&s->lengths, (size_t)(last - first) * sizeof(int64_t));
    *c = (counter){
        .words = lf_zeroed(&s->words, (size_t)word_slots * sizeof(word_slot)),
        .pairs = lf_zeroed(&s->pairs, (size_t)pair_slots * sizeof(pair_slot)),
        .word_shift = 64 - __builtin_ctzll((uint64_t)word_slots),
        .pair_shift = 64 - __builtin_ctzll((uint64_t)pair_slots),
        .spare = lf_zeroed(&s->spare, gram_bytes),
    };
    if (!limits || !lengths || !c->words || !c->pairs || !c->spare || make_room(c, s, bytes)) return -1;
    for (int64_t r = first; r < last; r++) {
        push_rest(c, refs.data + refs.offsets[r], refs.offsets[r + 1] - refs.offsets[r], 1);
        lengths[r - first] = c->depth;
        for (int64_t i = 1; i <= c->depth; i++)
            for (int n = 0; n < ORDER; n++) {
                int32_t gram = c->steps[i].gram[n];
                if (gram && -c->spare[gram] > limits[gram]) limits[gram] = -c->spare[gram];
            }
        pop_to(c, 0);
    }
    memcpy(c->spare, limits, gram_bytes);
    return 0;
}

static int64_t reference_length(const int64_t *lengths, int64_t count, int64_t own, lf_reference_length rule) {
    if (count < 2) return count ? lengths[0] : 0;
    int64_t aim = rule == LF_CLOSEST ? own : 0, best = lengths[0], sum = 0;
    for (int64_t r = 0; r < count; r++) {
        int64_t nearer = llabs(best - aim) - llabs(lengths[r] - aim);
        if (nearer > 0 || (nearer == 0 && lengths[r] < best)) best = lengths[r];
        sum += lengths[r];
    }
    return rule == LF_AVERAGE ? sum / count : best;
}

static int count_lists(lf_groups hyps, lf_groups refs, lf_reference_length rule, int reuse, float *stats, scratch *s) {
    const int64_t stride = hyps.texts.count, *offsets = hyps.texts.offsets;
    counter c;
    for (int64_t list = 0; list < hyps.count; list++) {
        int64_t references = refs.bounds[list + 1] - refs.bounds[list];
        if (prepare(&c, s, refs.texts, refs.bounds[list], refs.bounds[list + 1])) return -1;
        const uint8_t *before = hyps.texts.data;
        for (int64_t j = hyps.bounds[list]; j < hyps.bounds[list + 1]; j++) {
            const uint8_t *text = hyps.texts.data + offsets[j];
            int64_t size = offsets[j + 1] - offsets[j], counted = c.steps[c.depth].end;
            pop_to(&c, reuse ? lf_shared_prefix(before, text, size < counted ? size : counted) : 0);
            if (make_room(&c, s, size)) return -1;
            push_rest(&c, text, size, 0);
            before = text;
            stats[j] = (float)c.depth;
            stats[stride + j] = (float)reference_length(s->lengths.data, references, c.depth, rule);
            for (int n = 0; n < ORDER; n++) {
                stats[(2 + n) * stride + j] = (float)c.steps[c.depth].matches[n];
                stats[(2 + ORDER + n) * stride + j] = (float)(c.depth > n ? c.depth - n : 0);
            }
        }
    }
    return 0;
}

int lf_bleu_statistics(lf_groups hyps, lf_groups refs, lf_reference_length rule, int reuse, float *stats) {
    scratch s;
    memset(&s, 0, sizeof s);
    int status = count_lists(hyps, refs, rule, reuse, stats, &s);
    free(s.words.data), free(s.pairs.data), free(s.spare.data);
    free(s.limits.data), free(s.steps.data), free(s.lengths.data);
    return status;
}
