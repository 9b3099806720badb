/* A list's references are prepared once, and each word of a hypothesis becomes its number among
   theirs. The words so far form a stack, so the next hypothesis pops back to the prefix that it
   shares with this one and pushes only the rest.

   Matches are clipped in one of two ways. One reference of at most 64 words, the usual case, is a
   set of positions in a machine word, and each match takes a position. Otherwise the references'
   n-grams are numbered and each has a counter.

   Whether a word or an n-gram is in the references cannot be predicted, so no branch depends on it. */
#include "bleu.h"

enum { ORDER = 4, KEY = 16, MOST_POSITIONS = 64 };

typedef uint64_t two_sets __attribute__((vector_size(16), aligned(8)));

/* A reference word. Entry 0 stands for every other word. */
typedef struct {
    uint8_t key[KEY];   /* its first bytes and its space, padded with zeros */
    uint64_t positions; /* in a short reference */
    const uint8_t *start;
} word_entry;

/* A slot holds the number of an entry, and this bit if another entry had to pass over it. */
#define CROWDED UINT32_C(0x80000000)
typedef struct { uint32_t *slots; uint64_t mask; } table;

/* Where the n-grams that end at one word end in the reference, and the positions not yet matched.
   The sets hold orders 1 and 3, then orders 2 and 4. */
typedef struct { two_sets ending[2], untaken[2]; } step;

/* A reference n-gram in the text, whose next word is a reference word too. */
typedef struct { uint32_t gram, next_place; } open_gram;

typedef struct {
    table word_table, gram_table;
    word_entry *words;
    uint64_t *grams;         /* by number: the number of its prefix, and its last word */
    uint32_t known;          /* the numbers given so far: to the words, and then to the longer n-grams */
    int32_t *limits, *spare; /* by number: the clipping limit, and what the text has left of it */
    /* The stack. Place 0 is the empty text. */
    int64_t depth;
    uint32_t *numbers, *ends; /* of each word; `ends` in bytes */
    step *steps;
    open_gram *open;
} counter;

typedef struct { lf_buffer word_slots, gram_slots, words, grams, limits, spare, numbers, ends, steps, open, lengths; } scratch;

LF_INLINE uint64_t place_in(table t, uint64_t key) { return key * UINT64_C(0x9E3779B97F4A7C15) >> 32 & t.mask; }

/* A word's first bytes; `length` includes its space. */
LF_INLINE lf_bytes16 key_of(const uint8_t *p, int64_t length) {
    static const uint8_t keep[2 * KEY] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    return lf_load16(p) & lf_load16(keep + KEY - length);
}

LF_INLINE uint64_t folded(lf_bytes16 key) {
    uint64_t sum = ((two_sets)key)[0] + 3 * ((two_sets)key)[1];
    return sum ^ sum >> 32;
}

/* The number of a word, or 0. With `learn`, a new one gets the next. */
static __attribute__((noinline)) uint32_t find_word(counter *c, const uint8_t *p, int64_t length, int learn) {
    table t = c->word_table;
    lf_bytes16 key = key_of(p, length < KEY ? length : KEY);
    uint64_t i = place_in(t, length > KEY ? lf_hash(p, length, 0) : folded(key));
    for (; t.slots[i]; i = (i + 1) & t.mask) {
        const word_entry *entry = c->words + (t.slots[i] & ~CROWDED);
        if (lf_mask16(lf_load16(entry->key) == key) == 0xFFFF && (length <= KEY || lf_shared_prefix(entry->start, p, length) == length))
            return t.slots[i] & ~CROWDED;
        if (learn) t.slots[i] |= CROWDED;
    }
    if (!learn) return 0;
    word_entry *entry = c->words + (t.slots[i] = ++c->known);
    *entry = (word_entry){.start = p};
    memcpy(entry->key, &key, KEY);
    return c->known;
}

/* The same for an n-gram of several words. */
static __attribute__((noinline)) uint32_t find_gram(counter *c, uint64_t key, int learn) {
    table t = c->gram_table;
    uint64_t i = place_in(t, key);
    for (; t.slots[i]; i = (i + 1) & t.mask) {
        if (c->grams[t.slots[i] & ~CROWDED] == key) return t.slots[i] & ~CROWDED;
        if (learn) t.slots[i] |= CROWDED;
    }
    if (!learn) return 0;
    c->grams[t.slots[i] = ++c->known] = key;
    return c->known;
}

/* `find_word` without a branch, for a short word whose slot is not crowded. */
LF_INLINE uint32_t word_number(counter *c, table t, const word_entry *words, const uint8_t *p, int64_t length) {
    if (LF_UNLIKELY(length > KEY)) return find_word(c, p, length, 0);
    lf_bytes16 key = key_of(p, length);
    uint32_t number = t.slots[place_in(t, folded(key))];
    if (LF_UNLIKELY(number & CROWDED)) return find_word(c, p, length, 0);
    return number & -((lf_mask16(lf_load16(words[number].key) == key) + 1) >> 16);
}

LF_INLINE uint32_t gram_number(counter *c, table t, const uint64_t *grams, uint64_t key) {
    uint32_t number = t.slots[place_in(t, key)];
    if (LF_UNLIKELY(number & CROWDED)) return find_gram(c, key, 0);
    return number & -(uint32_t)(grams[number] == key);
}

/* Pops the words that reach past the first `kept` bytes, and pushes the others of `text`.
   Returns how many stayed. */
LF_INLINE int64_t push_words(counter *c, const uint8_t *text, int64_t size, int64_t kept, int learn) {
    const table t = c->word_table;
    const word_entry *words = c->words;
    uint32_t *numbers = c->numbers, *ends = c->ends;
    int64_t stayed = c->depth;
    while (ends[stayed] > kept) stayed--;
    int64_t depth = stayed, start = ends[stayed];
    for (int64_t block = start; block < size; block += 64) {
        for (uint64_t spaces = lf_find64(text + block, ' ') & lf_low_bits(size - block); spaces; spaces &= spaces - 1) {
            int64_t end = block + 1 + (uint32_t)__builtin_ctzll(spaces);
            numbers[++depth] = learn ? find_word(c, text + start, end - start, 1) : word_number(c, t, words, text + start, end - start);
            ends[depth] = (uint32_t)(start = end);
        }
    }
    c->depth = depth;
    return stayed;
}

/* The bits that each of the two sets has. */
LF_INLINE two_sets sizes_of(two_sets sets) {
    sets -= sets >> 1 & UINT64_C(0x5555555555555555);
    sets = (sets & UINT64_C(0x3333333333333333)) + (sets >> 2 & UINT64_C(0x3333333333333333));
    sets = (sets + (sets >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    for (int shift = 8; shift < 64; shift *= 2) sets += sets >> shift;
    return sets & 255;
}

/* Each n-gram that ends after the first `stayed` words takes its first position that is left. */
LF_INLINE void match_positions(counter *c, int64_t stayed, int64_t *matches) {
    const word_entry *words = c->words;
    const uint32_t *numbers = c->numbers;
    step *steps = c->steps, state = steps[stayed];
    for (int64_t i = stayed + 1, depth = c->depth; i <= depth; i++) {
        uint64_t positions = words[numbers[i]].positions;
        two_sets odd = state.ending[0] << 1, even = state.ending[1] << 1;
        state.ending[0] = (two_sets){~UINT64_C(0), even[0]} & positions;
        state.ending[1] = odd & positions;
        for (int k = 0; k < 2; k++) {
            two_sets open = state.ending[k] & state.untaken[k];
            state.untaken[k] ^= open & ~(open - 1);
        }
        steps[i] = state;
    }
    for (int k = 0; k < 2; k++) {
        two_sets taken = sizes_of(~state.untaken[k]);
        matches[k] = (int64_t)taken[0], matches[k + 2] = (int64_t)taken[1];
    }
}

/* Takes 1 from `spare` for each n-gram of the words from `first` to `last`, and counts those for
   which there was one. Only the n-grams that are known are extended by a word. */
LF_INLINE void match_counters(counter *c, int64_t first, int64_t last, int learn, int64_t *matches) {
    const table t = c->gram_table;
    const uint64_t *grams = c->grams;
    uint32_t *numbers = c->numbers, after = numbers[last + 1];
    int32_t *spare = c->spare;
    open_gram *open = c->open;
    int64_t count = 0, found = 0;
    numbers[last + 1] = 0;
    for (int64_t i = first; i <= last; i++) {
        found += spare[numbers[i]]-- > 0;
        open[count] = (open_gram){numbers[i], (uint32_t)i + 1};
        count += (numbers[i] != 0) & (numbers[i + 1] != 0);
    }
    matches[0] = found;
    for (int n = 1; n < ORDER; n++) {
        int64_t shorter = count;
        count = found = 0;
        for (int64_t k = 0; k < shorter; k++) {
            uint32_t place = open[k].next_place;
            uint64_t key = (uint64_t)open[k].gram << 32 | numbers[place];
            uint32_t gram = learn ? find_gram(c, key, 1) : gram_number(c, t, grams, key);
            found += spare[gram]-- > 0;
            open[count] = (open_gram){gram, place + 1};
            count += (gram != 0) & (numbers[place + 1] != 0);
        }
        matches[n] = found;
    }
    numbers[last + 1] = after;
}

static int make_room(counter *c, scratch *s, int64_t words) {
    size_t places = (size_t)words + 2;
    c->numbers = lf_reserve(&s->numbers, places * sizeof *c->numbers);
    c->ends = lf_reserve(&s->ends, places * sizeof *c->ends);
    c->steps = lf_reserve(&s->steps, places * sizeof *c->steps);
    c->open = lf_reserve(&s->open, places * sizeof *c->open);
    return c->numbers && c->ends && c->steps && c->open ? 0 : -1;
}

/* Sparse tables make crowded slots, and so mispredicted branches, rare. */
static table table_for(lf_buffer *buffer, int64_t entries, int64_t sparseness) {
    int64_t size = lf_table_size(sparseness * entries);
    return (table){lf_zeroed(buffer, (size_t)size * sizeof(uint32_t)), (uint64_t)size - 1};
}

/* Numbers the n-grams of the references, which are on the stack, and sets their limits. */
static int prepare_counters(counter *c, scratch *s, const int64_t *lengths, int64_t references) {
    size_t most = (size_t)(ORDER * c->depth + 1);
    c->gram_table = table_for(&s->gram_slots, (ORDER - 1) * c->depth, 8);
    c->grams = lf_reserve(&s->grams, most * sizeof *c->grams);
    c->limits = lf_zeroed(&s->limits, most * sizeof *c->limits);
    c->spare = lf_zeroed(&s->spare, most * sizeof *c->spare);
    if (!c->gram_table.slots || !c->grams || !c->limits || !c->spare) return -1;
    c->grams[0] = 0;
    for (int64_t r = 0, first = 1, unused[ORDER]; r < references; first += lengths[r++]) {
        match_counters(c, first, first + lengths[r] - 1, 1, unused);
        int32_t *limits = c->limits, *spare = c->spare;
        for (int64_t gram = 1, known = c->known; gram <= known; gram++) {
            limits[gram] = -spare[gram] > limits[gram] ? -spare[gram] : limits[gram];
            spare[gram] = 0;
        }
    }
    return 0;
}

/* Prepares references first .. last - 1, and sets their lengths. Returns whether the list is
   matched by position, or -1. */
static int prepare(counter *c, scratch *s, lf_texts refs, int64_t first, int64_t last) {
    int64_t *lengths = lf_reserve(&s->lengths, (size_t)(last - first) * sizeof *lengths), words = 0;
    if (!lengths) return -1;
    for (int64_t r = first; r < last; r++) {
        int64_t length = 0;
        for (int64_t i = refs.offsets[r], end = refs.offsets[r + 1]; i < end; i++) length += refs.data[i] == ' ';
        words += lengths[r - first] = length;
    }
    if (words >= CROWDED / ORDER) return -1;
    *c = (counter){
        .word_table = table_for(&s->word_slots, words, 32),
        .words = lf_reserve(&s->words, (size_t)(words + 1) * sizeof *c->words),
    };
    if (!c->word_table.slots || !c->words || make_room(c, s, words)) return -1;
    memset(c->words, 0, sizeof *c->words);
    c->ends[0] = 0;
    push_words(c, refs.data + refs.offsets[first], refs.offsets[last] - refs.offsets[first], 0, 1);
    if (last - first != 1 || words > MOST_POSITIONS) return prepare_counters(c, s, lengths, last - first);
    for (int64_t i = 0; i < words; i++) c->words[c->numbers[i + 1]].positions |= UINT64_C(1) << i;
    c->steps[0] = (step){.untaken = {~(two_sets){0}, ~(two_sets){0}}};
    return 1;
}

static int64_t reference_length(const int64_t *lengths, int64_t count, int64_t length, lf_reference_length rule) {
    if (count < 2) return count ? lengths[0] : 0;
    int64_t aim = rule == LF_CLOSEST ? length : 0, best = lengths[0], sum = 0;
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
        int64_t references = refs.bounds[list + 1] - refs.bounds[list], room = -1;
        int by_position = prepare(&c, s, refs.texts, refs.bounds[list], refs.bounds[list + 1]);
        if (by_position < 0) return -1;
        c.depth = 0;
        const uint8_t *before = hyps.texts.data;
        for (int64_t j = hyps.bounds[list]; j < hyps.bounds[list + 1]; j++) {
            const uint8_t *text = hyps.texts.data + offsets[j];
            int64_t size = offsets[j + 1] - offsets[j], counted = c.ends[c.depth], matches[ORDER];
            int64_t kept = reuse ? lf_shared_prefix(before, text, size < counted ? size : counted) : 0;
            if (size > room && make_room(&c, s, room = size)) return -1;
            int64_t stayed = push_words(&c, text, size, kept, 0);
            if (by_position) {
                match_positions(&c, stayed, matches);
            } else {
                memcpy(c.spare, c.limits, ((size_t)c.known + 1) * sizeof *c.spare);
                match_counters(&c, 1, c.depth, 0, matches);
            }
            before = text;
            stats[j] = (float)c.depth;
            stats[stride + j] = (float)reference_length(s->lengths.data, references, c.depth, rule);
            for (int n = 0; n < ORDER; n++) {
                stats[(2 + n) * stride + j] = (float)matches[n];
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
    free(s.word_slots.data), free(s.gram_slots.data), free(s.words.data), free(s.grams.data);
    free(s.limits.data), free(s.spare.data), free(s.numbers.data), free(s.ends.data);
    free(s.steps.data), free(s.open.data), free(s.lengths.data);
    return status;
}
