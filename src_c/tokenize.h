/* Tokenisers that agree with sacreBLEU's of the same names. */
#ifndef LF_TOKENIZE_H
#define LF_TOKENIZE_H

#include "common.h"

/* LF_SPACES splits at U+0020 alone, as Moses' tuning programs do. */
typedef enum { LF_NONE, LF_13A, LF_ZH, LF_CHAR, LF_SPACES } lf_tokenizer;

/* Writes the words of every text, each followed by one space. `out` holds two bytes per input byte,
   one per text, and slack. Returns 0, or -1 if memory runs out. */
int lf_tokenize(lf_texts texts, lf_tokenizer kind, uint8_t *out, int64_t *offsets);

/* Counts the words of tokenised texts. */
void lf_count_words(lf_texts words, int64_t *counts);

#endif
