/* A list of texts as a walk: each text is reached from the one before by dropping some n-grams and
   adding others, and neighbours in an n-best list differ in few. Once recorded, the walk can be
   followed against any clipping limits: a reference's counts, another hypothesis', or the mean. */
#ifndef LF_WALK_H
#define LF_WALK_H

#include "symbols.h"

#define LF_MAX_ORDER 6

/* The numbers of an n-gram's last 1, 2, ... symbols; 0 for the orders above its own. */
typedef struct { int32_t gram[LF_MAX_ORDER]; } lf_suffixes;

/* A text drops changes[drops .. adds) and adds changes[adds .. end). A change is the longest
   n-gram that ends at some position, and stands for all its suffixes. */
typedef struct { int64_t drops, adds, end, length; } lf_stop;

/* Set `unit` and `order` and zero the rest. */
typedef struct {
    lf_unit unit;
    int order;
    int64_t count; /* the texts so far */
    lf_numbering words, grams;
    lf_buffer stops, changes, suffixes;
    lf_buffer symbols, last_symbols, last_grams;
    lf_buffer spare; /* per n-gram: its clipping limit minus its count in the current text */
} lf_walk;

/* Starts a new list. */
void lf_walk_restart(lf_walk *walk);
/* Appends `count` texts from `first` on (see lf_symbols). Returns 0, or -1 if memory runs out. */
int lf_walk_record(lf_walk *walk, lf_texts words, int64_t first, int64_t count);
void lf_walk_free(lf_walk *walk);

LF_INLINE int64_t lf_walk_length(const lf_walk *walk, int64_t text) {
    return ((const lf_stop *)walk->stops.data)[text].length;
}

/* How many n-grams of order n + 1 a text has. */
LF_INLINE int64_t lf_walk_total(const lf_walk *walk, int64_t text, int n) {
    int64_t length = lf_walk_length(walk, text);
    return length > n ? length - n : 0;
}

/* Stands at `text` with its own counts as the limits, and sets its matches, one per order. */
void lf_walk_from_text(lf_walk *walk, int64_t text, int64_t *matches);
/* Stands before the first text with the weighted sums of all texts' counts as the limits. */
void lf_walk_from_sum(lf_walk *walk, const int64_t *weights, int64_t *matches);
/* Moves on to `text`, the next one, and updates the clipped matches. Each n-gram of the text counts
   `one`: 1 after lf_walk_from_text and the sum of the weights after lf_walk_from_sum. Integers
   make the matches of a text independent of the way that led to it. */
void lf_walk_to(lf_walk *walk, int64_t text, int64_t one, int64_t *matches);

#endif
