/* Sparse features that count a text's words, its word pairs, or its words paired with the source's. */
#ifndef LF_TERMS_H
#define LF_TERMS_H

#include "names.h"

/* The most that the lexicon may have in one list. */
#define LF_MAX_LEXICON_PAIRS 5000000
#define LF_MAX_LEXICON_ENTRIES 200000000

enum { LF_LEXICON_TOO_LARGE = -4 };

typedef enum {
    LF_UNIGRAMS, /* named @word_cat */
    LF_BIGRAMS,  /* @bigram_the~cat, with <s> before the text and </s> after it */
    LF_WORDS_AND_BIGRAMS, /* both, for which each word is looked up once */
    LF_SPELLING, /* @chars_the%20, for each run of four characters, with a space after each word */
    LF_LEXICON,  /* @lexicon_Katze~cat, for each distinct word of the list's first source */
} lf_term_kind;

/* Compressed rows, one per text. Zero the buffers first and free them at the end. */
typedef struct {
    int64_t *indptr;
    lf_buffer indices, values; /* of int32_t and float */
} lf_term_rows;

/* Counts the terms of each text and numbers them in `names`. In a name, % ~ = : | # and control
   characters are written as %XX. With `varying`, a term that all texts of a list have equally often
   is left out of that list. Both sides are words. Returns 0, LF_NAMES_NO_MEMORY, LF_NAMES_FULL or
   LF_LEXICON_TOO_LARGE. */
int lf_count_terms(lf_groups texts, lf_groups sources, lf_term_kind kind, int varying, lf_names *names,
                   lf_term_rows *rows);

#endif
