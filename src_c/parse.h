/* Parses whole lists, in any of the styles of lines.h, into arrays. A text is stored
   once per list, and so is a repeat: a line with the same text and the same values as another. */
#ifndef LF_PARSE_H
#define LF_PARSE_H

#include "values.h"

/* Positions in the input, for writing a line again with changes. */
typedef struct { int64_t start, features_end, total_start, total_end, end; } lf_line_spans;

typedef struct {
    int64_t disagreements; /* repeats with another total */
    int64_t no_total, first_without_total; /* a count of lines, and a position in the input */
    int64_t empty;         /* rows without text, in a style that has texts */
} lf_tally;

/* Start from all zeros and set everything down to `values`. */
typedef struct {
    lf_layout layout;
    int cleaning;         /* the marks of clean.h */
    int total_matters;    /* whether lines that differ only in their total are no repeats */
    int inline_targets;   /* whether every line must have a target of its own */
    int64_t width;        /* of a dense row */
    int64_t total_column; /* or -1 */
    int64_t given_column, given_width; /* where the values that the caller gives per line go */
    lf_values values;
    lf_buffer bars, scratch, text_slots, row_slots, notes;
} lf_parser;

typedef struct {
    /* In: list i is data[list_starts[i] .. list_starts[i + 1]) and has list_lines[i] hypotheses. */
    const uint8_t *data;
    const int64_t *list_starts, *list_lines;
    int64_t lists;
    const double *given, *given_targets; /* per line; either may be NULL */
    /* Out, each with room for every line. */
    int64_t *bounds, *text_bounds; /* per list: its rows and its texts */
    uint8_t *text;
    int64_t *text_offsets;
    int64_t *text_of, *indptr; /* per row */
    double *dense, *targets;   /* per row */
    int64_t *row_of;           /* per line */
    lf_line_spans *spans;      /* per line; may be NULL */
    lf_tally tally;
    lf_trouble trouble;
    int64_t trouble_at; /* the start of the faulty line */
} lf_piece;

lf_fault lf_parse(lf_parser *parser, lf_piece *piece);
void lf_parser_free(lf_parser *parser);

#endif
