/* The feature field of a line: "LM0= -13 TM0= -1.5 -1", "lm: -13", "lm=-13" or bare numbers. */
#ifndef LF_VALUES_H
#define LF_VALUES_H

#include "lines.h"
#include "names.h"

/* A label whose values are stored in dense columns. Bare numbers have the empty label. */
typedef struct {
    int64_t column, width;
    int64_t required; /* whether every line must have it; otherwise an absent one is 0 */
    int64_t label;    /* its number in lf_values.labels */
    int64_t twin;     /* the next group with the same label, or -1 */
    int64_t mark;     /* the character that usually follows the label */
    int64_t seen;     /* the last field in which it stood */
    int64_t missed;   /* whether a field has lacked it */
} lf_group;

/* What went wrong on a line, and the words for the message. */
typedef struct {
    lf_fault fault;
    lf_span label, token;
    int64_t group, found, expected;
} lf_trouble;

typedef struct {
    lf_group *groups;
    int64_t group_count, fields;
    const lf_names *labels;
    const int64_t *first_group; /* by label */
    int underscores_vary;       /* whether, as in Moses, "a_b= 1" may come and go like "a=1" */
    lf_names *sparse_names;
    lf_buffer indices, values; /* the sparse entries so far: int32 and float */
    lf_buffer places;          /* by sparse name: where its last entry is */
    int64_t entries, placed;
    lf_buffer numerals;
    int64_t unusual; /* how many more fields have departed from the usual layout than have kept it */
} lf_values;

/* Reads a field into a zeroed dense row, and appends its non-zero sparse entries. */
lf_fault lf_read_values(lf_values *v, lf_span field, double *row, lf_trouble *trouble);

void lf_values_free(lf_values *v);

/* One label of a field and how it is written, for choosing the groups from a sample of lines. */
typedef struct {
    lf_span label;
    int64_t width, mark, glued;
} lf_labelled;

/* Reads the label at p and its numbers. Returns what follows them, or NULL for anything else. */
const uint8_t *lf_survey_group(const uint8_t *p, const uint8_t *end, lf_labelled *found);

#endif
