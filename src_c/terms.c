/* A list's terms are first counted under numbers of the list's own, so that each is spelt out and
   looked up in the shared table once per list. */
#include "terms.h"

#include "symbols.h"

typedef struct { const uint8_t *start; int64_t length; } spelling;

typedef struct {
    spelling before, word;
    int64_t entry;       /* its latest */
    int64_t alike;       /* the texts that have it `usual` times */
    int32_t usual, name; /* its count in the first text that has it; its place among the list's names */
} term;

typedef struct { int32_t term, count; } entry;

typedef struct {
    lf_numbering words, pairs;
    lf_buffer terms, entries, ends, partners, name, numbers;
    int64_t used; /* entries */
} counter;

enum { RUN = 4 }; /* characters */

static const spelling START = {(const uint8_t *)"<s>", 3}, END = {(const uint8_t *)"</s>", 4}, NOTHING = {NULL, 0};
static const char *const PREFIXES[] = {[LF_UNIGRAMS] = "@word_", [LF_BIGRAMS] = "@bigram_", [LF_SPELLING] = "@chars_",
                                       [LF_LEXICON] = "@lexicon_"};

/* Counts one occurrence in the text whose entries start at `first`. */
LF_INLINE void count(counter *c, int64_t first, int32_t context, int32_t symbol, spelling before, spelling word) {
    int32_t known = c->pairs.count, number = lf_number_of(&c->pairs, context, (uint32_t)symbol);
    term *t = (term *)c->terms.data + number;
    entry *entries = c->entries.data;
    if (number > known) *t = (term){before, word, -1, 0, 0, -1};
    if (t->entry < first) entries[t->entry = c->used++] = (entry){number, 0};
    entries[t->entry].count++;
}

static void count_words(counter *c, const uint8_t *text, int64_t size, int bigrams) {
    const uint8_t *next = text;
    int64_t first = c->used;
    spelling before = bigrams ? START : NOTHING;
    int32_t context = 0;
    for (int64_t block = 0; block < size; block += 64)
        for (uint64_t ends = lf_find64(text + block, ' ') & lf_low_bits(size - block); ends; ends &= ends - 1) {
            spelling word = {next, text + block + __builtin_ctzll(ends) - next};
            int32_t symbol = lf_word_symbol(&c->words, word.start, word.length);
            count(c, first, context, symbol, before, word);
            if (bigrams) before = word, context = symbol;
            next += word.length + 1;
        }
    if (bigrams) count(c, first, context, 0, before, END);
}

/* `starts` is a ring with the places of the last RUN characters. */
static void count_runs(counter *c, const uint8_t *text, int64_t size) {
    int64_t first = c->used, starts[RUN], seen = 0;
    for (int64_t at = 0; at <= size; at++) {
        if (at < size && (text[at] & 0xC0) == 0x80) continue; /* within a character */
        if (seen >= RUN) {
            spelling run = {text + starts[seen % RUN], at - starts[seen % RUN]};
            count(c, first, 0, lf_word_symbol(&c->words, run.start, run.length), NOTHING, run);
        }
        starts[seen++ % RUN] = at;
    }
}

static int count_text(counter *c, lf_texts words, int64_t index, lf_term_kind kind) {
    const uint8_t *text = words.data + words.offsets[index];
    int64_t size = words.offsets[index + 1] - words.offsets[index], most = size + 1, first = c->used;
    if (lf_numbering_reserve(&c->words, size) || lf_numbering_reserve(&c->pairs, most)) return -1;
    if (!lf_reserve(&c->terms, (size_t)(c->pairs.count + 1 + most) * sizeof(term))) return -1;
    if (!lf_reserve(&c->entries, (size_t)(c->used + most) * sizeof(entry))) return -1;
    if (kind == LF_SPELLING) count_runs(c, text, size);
    else count_words(c, text, size, kind == LF_BIGRAMS);
    for (const entry *e = (entry *)c->entries.data + first; e < (entry *)c->entries.data + c->used; e++) {
        term *t = (term *)c->terms.data + e->term;
        if (!t->usual) t->usual = e->count;
        t->alike += e->count == t->usual;
    }
    return 0;
}

static void restart(counter *c) {
    lf_numbering_restart(&c->words), lf_numbering_restart(&c->pairs);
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
    for (int64_t k = 0; k < c->used; k++) partners[k] = ((term *)c->terms.data)[k + 1].word;
    return c->used;
}

/* Names the terms that are kept, `copies` times each, and makes room for their entries. */
static int name_terms(counter *c, lf_term_kind kind, int64_t constant, int64_t copies, lf_names *names,
                      lf_term_rows *rows, int64_t written) {
    term *terms = c->terms.data;
    int64_t kept = 0, entries = 0;
    for (int32_t k = 1; k <= c->pairs.count; k++)
        if (terms[k].alike != constant) terms[k].name = (int32_t)kept++;
    for (int64_t e = 0; e < c->used; e++) entries += copies * (terms[((entry *)c->entries.data)[e].term].name >= 0);
    if (kind == LF_LEXICON && (kept * copies > LF_MAX_LEXICON_PAIRS || entries > LF_MAX_LEXICON_ENTRIES))
        return LF_LEXICON_TOO_LARGE;
    int32_t *numbers = lf_reserve(&c->numbers, (size_t)(kept * copies) * sizeof(int32_t));
    size_t bytes = (size_t)(written + entries) * sizeof(int32_t);
    if (!numbers || !lf_reserve(&rows->indices, bytes) || !lf_reserve(&rows->values, bytes)) return LF_NAMES_NO_MEMORY;
    for (int32_t k = 1; k <= c->pairs.count; k++)
        for (int64_t copy = 0; copy < copies && terms[k].name >= 0; copy++) {
            spelling before = kind == LF_LEXICON ? ((spelling *)c->partners.data)[copy] : terms[k].before;
            int32_t number = *numbers++ = name_term(c, kind, before, terms[k].word, names);
            if (number < 0) return number;
        }
    return 0;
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
    for (int64_t j = 0, e = 0; j < count; rows->indptr[first + ++j] = written)
        for (; e < ends[j]; e++) {
            int64_t name = ((term *)c->terms.data)[entries[e].term].name;
            for (int64_t copy = 0; copy < copies && name >= 0; copy++, written++) {
                ((int32_t *)rows->indices.data)[written] = ((int32_t *)c->numbers.data)[name * copies + copy];
                ((float *)rows->values.data)[written] = (float)entries[e].count;
            }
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
    free(c.words.slots), free(c.pairs.slots), free(c.terms.data), free(c.entries.data);
    free(c.ends.data), free(c.partners.data), free(c.name.data), free(c.numbers.data);
    return status;
}
