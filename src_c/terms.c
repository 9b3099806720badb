/* A list's terms are first counted under numbers of the list's own, so that each is spelt out and
   looked up in the shared table once per list. */
#include "terms.h"

#include "symbols.h"

typedef struct { const uint8_t *start; int64_t length; } spelling;

typedef struct { spelling before, word; } term;

typedef struct {
    int32_t here;  /* its count in the text at hand */
    int32_t usual; /* its count in the first text that has it; 0 if the number is no term's */
    int32_t alike; /* the texts that have it `usual` times */
    int32_t name;  /* its place among the list's names, or -1 */
} tally;

typedef struct { int32_t term, count; } entry;

/* Words, runs and pairs of words share one numbering, which `terms` and `tallies` go by. */
typedef struct {
    lf_numbering table;
    lf_buffer terms, tallies, words, entries, ends, partners, name, numbers;
    int64_t used; /* entries */
} counter;

enum { RUN = 4 }; /* characters */

static const spelling START = {(const uint8_t *)"<s>", 3}, END = {(const uint8_t *)"</s>", 4}, NOTHING = {NULL, 0};
static const char *const PREFIXES[] = {[LF_UNIGRAMS] = "@word_", [LF_BIGRAMS] = "@bigram_", [LF_SPELLING] = "@chars_",
                                       [LF_LEXICON] = "@lexicon_"};

/* Counts one occurrence, and returns where the text's next new entry goes. */
LF_INLINE entry *count(counter *c, entry *next, int32_t number) {
    next->term = number;
    return next + !((tally *)c->tallies.data)[number].here++;
}

LF_INLINE int32_t word_number(counter *c, lf_numbering *table, spelling word) {
    int32_t known = table->count, number = lf_word_symbol(table, word.start, word.length);
    if (LF_UNLIKELY(number > known)) ((term *)c->terms.data)[number] = (term){NOTHING, word};
    return number;
}

/* Word 0 stands for the text's start or end. A pair's value differs from the bytes of any word. */
LF_INLINE int32_t pair_number(counter *c, lf_numbering *table, int32_t first, int32_t second) {
    term *terms = c->terms.data;
    int32_t known = table->count, number = lf_number_of(table, first, ~(uint64_t)second);
    if (LF_UNLIKELY(number > known)) terms[number] = (term){first ? terms[first].word : START, second ? terms[second].word : END};
    return number;
}

LF_INLINE entry *count_words(counter *c, lf_numbering *table, entry *next, const uint8_t *text, int64_t size, lf_term_kind kind) {
    const uint8_t *start = text;
    int32_t *words = c->words.data, *last = words;
    for (int64_t block = 0; block < size; block += 64)
        for (uint64_t ends = lf_find64(text + block, ' ') & lf_low_bits(size - block); ends; ends &= ends - 1) {
            const uint8_t *end = text + block + __builtin_ctzll(ends);
            *++last = word_number(c, table, (spelling){start, end - start});
            if (kind != LF_BIGRAMS) next = count(c, next, *last);
            start = end + 1;
        }
    words[0] = last[1] = 0;
    if (kind == LF_BIGRAMS || kind == LF_WORDS_AND_BIGRAMS)
        for (; words <= last; words++) next = count(c, next, pair_number(c, table, words[0], words[1]));
    return next;
}

/* `starts` is a ring with the places of the last RUN characters. */
LF_INLINE entry *count_runs(counter *c, lf_numbering *table, entry *next, const uint8_t *text, int64_t size) {
    int64_t starts[RUN], seen = 0;
    for (int64_t at = 0; at <= size; at++) {
        if (at < size && (text[at] & 0xC0) == 0x80) continue; /* within a character */
        if (seen >= RUN) {
            spelling run = {text + starts[seen % RUN], at - starts[seen % RUN]};
            next = count(c, next, word_number(c, table, run));
        }
        starts[seen++ % RUN] = at;
    }
    return next;
}

/* Makes room for a text of `size` bytes. Tallies that are not in use are all zeros. */
static int make_room(counter *c, int64_t size) {
    size_t numbers = (size_t)(c->table.count + 2 * size + 2), cleared = c->tallies.capacity;
    if (lf_numbering_reserve(&c->table, 2 * size + 1) || !lf_reserve(&c->tallies, numbers * sizeof(tally))) return -1;
    if (c->tallies.capacity > cleared) memset((uint8_t *)c->tallies.data + cleared, 0, c->tallies.capacity - cleared);
    if (!lf_reserve(&c->terms, numbers * sizeof(term)) || !lf_reserve(&c->words, (size_t)(size + 2) * sizeof(int32_t))) return -1;
    return lf_reserve(&c->entries, (size_t)(c->used + 2 * size + 2) * sizeof(entry)) ? 0 : -1;
}

static int count_text(counter *c, lf_texts words, int64_t index, lf_term_kind kind) {
    const uint8_t *text = words.data + words.offsets[index];
    int64_t size = words.offsets[index + 1] - words.offsets[index];
    if (make_room(c, size)) return -1;
    lf_numbering table = c->table;
    entry *first = (entry *)c->entries.data + c->used, *end;
    if (kind == LF_SPELLING) end = count_runs(c, &table, first, text, size);
    else end = count_words(c, &table, first, text, size, kind);
    for (entry *e = first; e < end; e++) {
        tally *t = (tally *)c->tallies.data + e->term;
        e->count = t->here, t->here = 0;
        t->usual = t->usual ? t->usual : e->count;
        t->alike += e->count == t->usual;
    }
    c->table = table, c->used += end - first;
    return 0;
}

static void restart(counter *c) {
    if (c->tallies.data) memset(c->tallies.data, 0, (size_t)(c->table.count + 1) * sizeof(tally));
    lf_numbering_restart(&c->table);
    c->used = 0;
}

static uint8_t *escape(spelling word, uint8_t *out) {
    for (const uint8_t *p = word.start; p < word.start + word.length; p++) {
        if (*p <= ' ' || *p == '%' || *p == '~' || *p == '=' || *p == ':' || *p == '|' || *p == '#')
            *out++ = '%', *out++ = "0123456789ABCDEF"[*p >> 4], *out++ = "0123456789ABCDEF"[*p & 15];
        else *out++ = *p;
    }
    return out;
}

static int32_t name_term(counter *c, lf_term_kind kind, spelling before, spelling word, lf_names *names) {
    if (kind == LF_WORDS_AND_BIGRAMS) kind = before.start ? LF_BIGRAMS : LF_UNIGRAMS;
    size_t length = strlen(PREFIXES[kind]);
    uint8_t *name = lf_reserve(&c->name, length + 1 + 3 * (size_t)(before.length + word.length)), *end;
    if (!name) return LF_NAMES_NO_MEMORY;
    end = (uint8_t *)memcpy(name, PREFIXES[kind], length) + length;
    if (before.start) end = escape(before, end), *end++ = '~';
    return lf_names_add(names, name, escape(word, end) - name);
}

/* Copies the distinct words of a list's source to c->partners and returns their number, or -1. */
static int64_t find_partners(counter *c, lf_groups sources, int64_t list) {
    restart(c);
    if (sources.bounds[list] < sources.bounds[list + 1] && count_text(c, sources.texts, sources.bounds[list], LF_UNIGRAMS)) return -1;
    spelling *partners = lf_reserve(&c->partners, (size_t)c->used * sizeof(spelling));
    if (!partners) return -1;
    for (int64_t k = 0; k < c->used; k++) partners[k] = ((term *)c->terms.data)[((entry *)c->entries.data)[k].term].word;
    return c->used;
}

/* Names the terms that are kept, `copies` times each, and makes room for their entries. */
static int name_terms(counter *c, lf_term_kind kind, int64_t constant, int64_t copies, lf_names *names,
                      lf_term_rows *rows, int64_t written) {
    const term *terms = c->terms.data;
    tally *tallies = c->tallies.data;
    int64_t kept = 0, entries = kind == LF_LEXICON ? 0 : c->used;
    for (int32_t k = 1; k <= c->table.count; k++) tallies[k].name = tallies[k].usual && tallies[k].alike != constant ? (int32_t)kept++ : -1;
    for (int64_t e = 0; kind == LF_LEXICON && e < c->used; e++) entries += copies * (tallies[((entry *)c->entries.data)[e].term].name >= 0);
    if (kind == LF_LEXICON && (kept * copies > LF_MAX_LEXICON_PAIRS || entries > LF_MAX_LEXICON_ENTRIES))
        return LF_LEXICON_TOO_LARGE;
    int32_t *numbers = lf_reserve(&c->numbers, (size_t)((kept + 1) * copies) * sizeof(int32_t));
    size_t bytes = (size_t)(written + entries + copies) * sizeof(int32_t);
    if (!numbers || !lf_reserve(&rows->indices, bytes) || !lf_reserve(&rows->values, bytes)) return LF_NAMES_NO_MEMORY;
    for (int64_t copy = 0; copy < copies; copy++) *numbers++ = 0; /* for the terms that are not kept */
    for (int32_t k = 1; k <= c->table.count; k++)
        for (int64_t copy = 0; copy < copies && tallies[k].name >= 0; copy++) {
            spelling before = kind == LF_LEXICON ? ((spelling *)c->partners.data)[copy] : terms[k].before;
            int32_t number = *numbers++ = name_term(c, kind, before, terms[k].word, names);
            if (number < 0) return number;
        }
    return 0;
}

/* Writes the entries from `next` up to `end`, and returns the new number of all that are written.
   Whether a term is kept cannot be predicted, so the others are written too, and then written over. */
LF_INLINE int64_t write_entries(const counter *c, const entry *next, const entry *end, int64_t copies, lf_term_rows *rows, int64_t written) {
    const tally *tallies = c->tallies.data;
    const int32_t *numbers = (const int32_t *)c->numbers.data + copies;
    int32_t *indices = rows->indices.data;
    float *values = rows->values.data;
    for (; next < end; next++) {
        int64_t name = tallies[next->term].name;
        for (int64_t copy = 0; copy < copies; copy++)
            indices[written + copy] = numbers[name * copies + copy], values[written + copy] = (float)next->count;
        written += copies * (name >= 0);
    }
    return written;
}

static int count_list(counter *c, lf_groups texts, int64_t list, lf_term_kind kind, int varying, int64_t copies,
                      lf_names *names, lf_term_rows *rows) {
    int64_t first = texts.bounds[list], count = texts.bounds[list + 1] - first, written = rows->indptr[first];
    int64_t *ends = lf_reserve(&c->ends, (size_t)count * sizeof(int64_t));
    if (!ends) return LF_NAMES_NO_MEMORY;
    restart(c);
    for (int64_t j = 0; j < count; ends[j++] = c->used)
        if (count_text(c, texts.texts, first + j, kind)) return LF_NAMES_NO_MEMORY;
    int status = name_terms(c, kind, varying ? count : -1, copies, names, rows, written);
    if (status) return status;
    const entry *entries = c->entries.data;
    for (int64_t j = 0; j < count; rows->indptr[first + ++j] = written) {
        const entry *start = entries + (j ? ends[j - 1] : 0), *end = entries + ends[j];
        written = copies == 1 ? write_entries(c, start, end, 1, rows, written) : write_entries(c, start, end, copies, rows, written);
    }
    return 0;
}

int lf_count_terms(lf_groups texts, lf_groups sources, lf_term_kind kind, int varying, lf_names *names,
                   lf_term_rows *rows) {
    counter c;
    memset(&c, 0, sizeof c);
    int status = 0;
    rows->indptr[0] = 0;
    for (int64_t list = 0; list < texts.count && !status; list++) {
        int64_t copies = kind == LF_LEXICON ? find_partners(&c, sources, list) : 1;
        status = copies < 0 ? LF_NAMES_NO_MEMORY : count_list(&c, texts, list, kind, varying, copies, names, rows);
    }
    free(c.table.slots), free(c.terms.data), free(c.tallies.data), free(c.words.data), free(c.entries.data);
    free(c.ends.data), free(c.partners.data), free(c.name.data), free(c.numbers.data);
    return status;
}
