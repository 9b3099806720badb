/* Tokenised text as a sequence of integers, which are equal where the words or characters are. */
#ifndef LF_SYMBOLS_H
#define LF_SYMBOLS_H

#include "numbering.h"
#include "unicode.h"

typedef enum {
    LF_WORDS,      /* numbered from 1 */
    LF_CHRF_WORDS, /* the same, with a punctuation mark at the end, or else at the start, set apart */
    LF_LETTERS,    /* code points, without the spaces */
    LF_CHARACTERS, /* with the spaces between words; ASCII as it is, the rest numbered from 128 */
} lf_unit;

/* Above every symbol but those of LF_LETTERS. */
LF_INLINE int64_t lf_symbol_limit(const lf_numbering *table) { return (int64_t)table->count + 128; }

LF_INLINE int lf_is_punctuation(uint8_t c) {
    return c > ' ' && c < 127 && !lf_is_digit(c) && (uint8_t)((c | 32) - 'a') >= 26;
}

/* A word is numbered eight bytes at a time, starting from its length. */
LF_INLINE int32_t lf_word_symbol(lf_numbering *table, const uint8_t *p, int64_t length) {
    int32_t context = (int32_t)-length;
    for (; length > 8; p += 8, length -= 8) context = lf_number_of(table, context, lf_load8(p));
    return lf_number_of(table, context, lf_load_upto8(p, length));
}

LF_INLINE int32_t *lf_word_symbols(lf_numbering *table, const uint8_t *text, int64_t size, int apart, int32_t *out) {
    const uint8_t *word = text;
    for (int64_t block = 0; block < size; block += 64) {
        for (uint64_t ends = lf_find64(text + block, ' ') & lf_low_bits(size - block); ends; ends &= ends - 1) {
            const uint8_t *end = text + block + __builtin_ctzll(ends);
            int64_t length = end - word;
            int64_t cut = !apart || length < 2 ? 0 : lf_is_punctuation(end[-1]) ? length - 1 : lf_is_punctuation(*word);
            if (cut) *out++ = lf_word_symbol(table, word, cut);
            *out++ = lf_word_symbol(table, word + cut, length - cut);
            word = end + 1;
        }
    }
    return out;
}

LF_INLINE int32_t *lf_character_symbols(lf_numbering *table, const uint8_t *p, const uint8_t *end, lf_unit unit,
                                        int32_t *out) {
    while (p < end) {
        uint32_t code = *p;
        if (LF_LIKELY(code < 128)) {
            p++;
        } else {
            p += lf_next_char(p, end, &code);
            if (unit == LF_CHARACTERS) code = 127 + (uint32_t)lf_number_of(table, 0, code);
        }
        *out = (int32_t)code;
        out += unit == LF_CHARACTERS || code != ' ';
    }
    return out;
}

/* Writes the symbols of text `index` to `out` and returns how many there are, or -1 if memory runs
   out. Index -1 stands for an empty text. */
static inline int64_t lf_symbols(lf_numbering *table, lf_texts words, int64_t index, lf_unit unit, lf_buffer *out) {
    const uint8_t *text = words.data + (index < 0 ? 0 : words.offsets[index]);
    int64_t size = index < 0 ? 0 : words.offsets[index + 1] - words.offsets[index];
    int32_t *symbols = lf_reserve(out, (size_t)size * sizeof(int32_t));
    if (!symbols || (unit != LF_LETTERS && lf_numbering_reserve(table, size))) return -1;
    if (!size) return 0;
    if (unit == LF_LETTERS) return lf_character_symbols(table, text, text + size - 1, LF_LETTERS, symbols) - symbols;
    if (unit == LF_CHARACTERS) return lf_character_symbols(table, text, text + size - 1, unit, symbols) - symbols;
    return lf_word_symbols(table, text, size, unit == LF_CHRF_WORDS, symbols) - symbols;
}

/* The first reference of a list and their number. A list without any has the empty text, -1. */
LF_INLINE int64_t lf_references(lf_groups refs, int64_t list, int64_t *first) {
    int64_t count = refs.bounds[list + 1] - refs.bounds[list];
    *first = count ? refs.bounds[list] : -1;
    return count ? count : 1;
}

/* How many symbols two sequences share at their start, and how many more at their end. */
LF_INLINE void lf_shared_ends(const int32_t *a, int64_t n, const int32_t *b, int64_t m, int64_t *start, int64_t *end) {
    int64_t most = n < m ? n : m, tail = 0;
    *start = lf_shared_prefix((const uint8_t *)a, (const uint8_t *)b, most * 4) / 4;
    most -= *start;
    while (tail + 4 <= most && !memcmp(a + n - tail - 4, b + m - tail - 4, 16)) tail += 4;
    while (tail < most && a[n - tail - 1] == b[m - tail - 1]) tail++;
    *end = tail;
}

#endif
