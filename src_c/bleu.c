/* A list's references are prepared once. The words counted so far form a stack, so the next
   hypothesis pops back to the prefix that it shares with this one and pushes only the rest.

   Matches are clipped in one of two ways. One reference of at most 64 words, the usual case, is a
   set of positions in a machine word, and each match takes a position. Otherwise the references'
   n-grams are numbered and each has a counter. */
#include "bleu.h"

enum { ORDER = 4, KEY = 16 };

typedef uint64_t two_sets __attribute__((vector_size(16), aligned(8)));

/* A reference word. Entry 0 stands for every other word. */
typedef struct {
    uint8_t key[KEY];   /* its first bytes and its space, padded with zeros */
    uint64_t positions; /* in a short reference */
    const uint8_t *start;
    int crowded;        /* whether another word had to pass over its slot */
} word_entry;

typedef struct { uint64_t key; int32_t gram; } pair_slot;

/* The state after one word of a text. The sets hold orders 1 and 3, then orders 2 and 4. */
typedef union {
    struct { two_sets ending[2], untaken[2]; };       /* where its n-grams end in the reference */
    struct { int32_t gram[ORDER], matches[ORDER]; }; /* their numbers, from 1 in each order */
} step;

typedef struct {
    int32_t *word_slots;
    word_entry *words;
    pair_slot *pairs;
    int word_shift, pair_shift; /* 64 minus the bits of each table's size */
    int32_t grams[ORDER];
    int32_t (*spare)[ORDER]; /* per n-gram: its clipping limit minus its count on the stack */
    step *steps;             /* steps[0] is the empty text */
    int32_t *ends;           /* of each step's word, in bytes */
    int64_t depth;
} counter;

typedef struct { lf_buffer word_slots, words, pairs, spare, limits, steps, ends, lengths; } scratch;

static const uint64_t SPREAD = UINT64_C(0x9E3779B97F4A7C15);

/* A word's first bytes; `length` includes its space. */
LF_INLINE lf_bytes16 key_of(const uint8_t *p, int64_t length) {
    static const uint8_t keep[2 * KEY] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    return lf_load16(p) & lf_load16(keep + KEY - length);
}

LF_INLINE uint64_t hash_of(lf_bytes16 key) { return (((two_sets)key)[0] + 3 * ((two_sets)key)[1]) * SPREAD; }

/* The number of a word, or 0. With `learn`, a new one gets the next. */
static __attribute__((noinline)) int32_t find_word(counter *c, const uint8_t *p, int64_t length, int learn) {
    lf_bytes16 key = key_of(p, length < KEY ? length : KEY);
    uint64_t i = (length > KEY ? lf_hash(p, length, 0) : hash_of(key)) >> c->word_shift;
    for (; c->word_slots[i]; i = (i + 1) & ~UINT64_C(0) >> c->word_shift) {
        word_entry *entry = c->words + c->word_slots[i];
        if (lf_mask16(lf_load16(entry->key) == key) == 0xFFFF && (length <= KEY || lf_shared_prefix(entry->start, p, length) == length))
            return c->word_slots[i];
        entry->crowded |= learn;
    }
    if (!learn) return 0;
    word_entry *entry = c->words + (c->word_slots[i] = ++c->grams[0]);
    *entry = (word_entry){.start = p};
    memcpy(entry->key, &key, KEY);
    return c->grams[0];
}

/* The number of the n-gram that extends `prefix`, of n words, by `word`. */
LF_INLINE int32_t gram_number(counter *c, int n, int32_t prefix, int32_t word, int learn) {
    uint64_t key = (uint64_t)prefix << 34 | (uint64_t)word << 2 | (uint64_t)n;
    for (uint64_t i = key * SPREAD >> c->pair_shift;; i = (i + 1) & ~UINT64_C(0) >> c->pair_shift) {
        pair_slot *slot = c->pairs + i;
        if (LF_UNLIKELY(slot->gram & -(int32_t)(slot->key != key))) continue;
        if (learn && prefix && !slot->gram) *slot = (pair_slot){key, ++c->grams[n]};
        return slot->gram;
    }
}

/* `find_word` for a short word in a slot of its own, which takes no branch on hit or miss. */
LF_INLINE int32_t word_number(counter *c, const int32_t *slots, const word_entry *words, const uint8_t *p, int64_t length) {
    if (LF_UNLIKELY(length > KEY)) return find_word(c, p, length, 0);
    lf_bytes16 key = key_of(p, length);
    int32_t number = slots[hash_of(key) >> c->word_shift];
    if (LF_UNLIKELY(words[number].crowded)) return find_word(c, p, length, 0);
    return number & -(int32_t)((lf_mask16(lf_load16(words[number].key) == key) + 1) >> 16);
}

LF_INLINE void count_grams(counter *c, step *next, int32_t word, int learn) {
    /* An n-gram can be known only if the shorter ones that it starts and ends with are. */
    int32_t gram = word;
    for (int n = 0; n < ORDER; n++) {
        int32_t prefix = n ? next[-1].gram[n - 1] : 0;
        if (n) gram = gram && prefix ? gram_number(c, n, prefix, word, learn) : 0;
        next->gram[n] = gram;
        next->matches[n] = next[-1].matches[n] + (c->spare[gram][n]-- > 0);
    }
}

LF_INLINE void take_positions(step *state, uint64_t positions) {
    two_sets odd = state->ending[0] << 1, even = state->ending[1] << 1;
    state->ending[0] = (two_sets){~UINT64_C(0), even[0]} & positions;
    state->ending[1] = odd & positions;
    for (int k = 0; k < 2; k++) {
        two_sets open = state->ending[k] & state->untaken[k];
        state->untaken[k] ^= open & -open;
    }
}

/* Pushes the words of `text` that are not on the stack yet. */
LF_INLINE void push_rest(counter *c, const uint8_t *text, int64_t size, int by_position, int learn) {
    const int32_t *slots = c->word_slots;
    word_entry *words = c->words;
    step *top = c->steps + c->depth, state = *top;
    int32_t *top_end = c->ends + c->depth;
    int64_t start = *top_end;
    for (int64_t block = start; block < size; block += 64) {
        for (uint64_t ends = lf_find64(text + block, ' ') & lf_low_bits(size - block); ends; ends &= ends - 1) {
            int64_t end = block + 1 + (uint32_t)__builtin_ctzll(ends);
            int32_t word = learn ? find_word(c, text + start, end - start, 1) : word_number(c, slots, words, text + start, end - start);
            if (by_position && learn) words[word].positions |= UINT64_C(1) << (top - c->steps);
            if (by_position) take_positions(&state, words[word].positions), *++top = state;
            else count_grams(c, ++top, word, learn);
            *++top_end = (int32_t)(start = end);
        }
    }
    c->depth = top - c->steps;
}

/* Pops the words that reach past the first `kept` bytes. */
LF_INLINE void pop_to(counter *c, int64_t kept, int by_position) {
    int64_t depth = c->depth;
    for (; c->ends[depth] > kept; depth--)
        for (int n = 0; n < ORDER && !by_position; n++) c->spare[c->steps[depth].gram[n]][n]++;
    c->depth = depth;
}

LF_INLINE int64_t matches(const counter *c, int n, int by_position) {
    const step *top = c->steps + c->depth;
    if (!by_position) return top->matches[n];
    uint64_t taken = ~top->untaken[n % 2][n / 2];
    taken -= taken >> 1 & UINT64_C(0x5555555555555555);
    taken = (taken & UINT64_C(0x3333333333333333)) + (taken >> 2 & UINT64_C(0x3333333333333333));
    return (int64_t)(((taken + (taken >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >> 56);
}

static int make_room(counter *c, scratch *s, int64_t bytes) {
    c->steps = lf_reserve(&s->steps, (size_t)(bytes + 1) * sizeof *c->steps);
    c->ends = lf_reserve(&s->ends, (size_t)(bytes + 1) * sizeof *c->ends);
    return c->steps && c->ends ? 0 : -1;
}

/* Numbers the n-grams of references first .. last - 1, and sets their limits and lengths. */
static int prepare_counters(counter *c, scratch *s, lf_texts refs, int64_t first, int64_t last, int64_t words) {
    int64_t slots = lf_table_size(12 * words), *lengths = s->lengths.data;
    size_t bytes = (size_t)(words + 1) * sizeof *c->spare;
    int32_t(*limits)[ORDER] = lf_zeroed(&s->limits, bytes);
    c->pairs = lf_zeroed(&s->pairs, (size_t)slots * sizeof *c->pairs);
    c->pair_shift = 64 - __builtin_ctzll((uint64_t)slots);
    c->spare = lf_zeroed(&s->spare, bytes);
    if (!limits || !c->pairs || !c->spare) return -1;
    for (int64_t r = first; r < last; r++) {
        push_rest(c, refs.data + refs.offsets[r], refs.offsets[r + 1] - refs.offsets[r], 0, 1);
        lengths[r - first] = c->depth;
        for (int64_t i = 1; i <= c->depth; i++)
            for (int n = 0; n < ORDER; n++) {
                int32_t gram = c->steps[i].gram[n];
                if (gram && -c->spare[gram][n] > limits[gram][n]) limits[gram][n] = -c->spare[gram][n];
            }
        pop_to(c, 0, 0);
    }
    memcpy(c->spare, limits, bytes);
    return 0;
}

/* Returns whether the list is matched by position, or -1. */
static int prepare(counter *c, scratch *s, lf_texts refs, int64_t first, int64_t last) {
    int64_t bytes = refs.offsets[last] - refs.offsets[first], words = 0;
    for (int64_t i = refs.offsets[first]; i < refs.offsets[last]; i++) words += refs.data[i] == ' ';
    /* Sparse tables make collisions, and so mispredicted branches, rare. */
    int64_t slots = lf_table_size(32 * words);
    int64_t *lengths = lf_reserve(&s->lengths, (size_t)(last - first) * sizeof *lengths);
    *c = (counter){
        .word_slots = lf_zeroed(&s->word_slots, (size_t)slots * sizeof *c->word_slots),
        .words = lf_reserve(&s->words, (size_t)(words + 1) * sizeof *c->words),
        .word_shift = 64 - __builtin_ctzll((uint64_t)slots),
    };
    if (!lengths || !c->word_slots || !c->words || make_room(c, s, words)) return -1;
    memset(c->words, 0, sizeof *c->words);
    memset(c->steps, 0, sizeof *c->steps);
    c->ends[0] = 0;
    if (last - first != 1 || words > 64) return prepare_counters(c, s, refs, first, last, words);
    c->steps[0].untaken[0] = c->steps[0].untaken[1] = ~(two_sets){0};
    push_rest(c, refs.data + refs.offsets[first], bytes, 1, 1);
    lengths[0] = words, c->depth = 0;
    return 1;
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
        int by_position = prepare(&c, s, refs.texts, refs.bounds[list], refs.bounds[list + 1]);
        if (by_position < 0) return -1;
        const uint8_t *before = hyps.texts.data;
        for (int64_t j = hyps.bounds[list]; j < hyps.bounds[list + 1]; j++) {
            const uint8_t *text = hyps.texts.data + offsets[j];
            int64_t size = offsets[j + 1] - offsets[j], counted = c.ends[c.depth];
            int64_t kept = reuse ? lf_shared_prefix(before, text, size < counted ? size : counted) : 0;
            if (make_room(&c, s, size)) return -1;
            if (by_position) pop_to(&c, kept, 1), push_rest(&c, text, size, 1, 0);
            else pop_to(&c, kept, 0), push_rest(&c, text, size, 0, 0);
            before = text;
            stats[j] = (float)c.depth;
            stats[stride + j] = (float)reference_length(s->lengths.data, references, c.depth, rule);
            for (int n = 0; n < ORDER; n++) {
                stats[(2 + n) * stride + j] = (float)matches(&c, n, by_position);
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
    free(s.word_slots.data), free(s.words.data), free(s.pairs.data), free(s.spare.data);
    free(s.limits.data), free(s.steps.data), free(s.ends.data), free(s.lengths.data);
    return status;
}
