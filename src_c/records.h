/* The formats other than "id ||| text ||| features". Each is read in place, as records whose
   features are spelled as that one's, so that all formats share one index and one parser. */
#ifndef LF_RECORDS_H
#define LF_RECORDS_H

#include "json.h"

/* Finds a line's id, if its style has ids, and counts its hypotheses: none on a blank line, a
   comment or a log line. The line has no line feed. The id may lie in `scratch`. */
lf_fault lf_identify(lf_style style, lf_span line, lf_buffer *scratch, lf_span *id, int64_t *count);

/* One hypothesis. Its parts lie in the input or in the reader's scratch, until the next is read. */
typedef struct {
    lf_span text, features, total, target; /* empty if absent */
    lf_span line;
    lf_span written_total; /* in the line; if there is none, where the features end */
} lf_record;

/* Set the first four members and zero the rest. The input ends in a line feed, with slack. */
typedef struct {
    lf_layout layout;
    const uint8_t *p, *limit;
    lf_buffer *scratch;
    lf_span line;  /* the last one read */
    lf_span token; /* after a fault: what was found */
    int64_t left;  /* the hypotheses that Sockeye's line has yet to give */
    lf_json texts, scores;
} lf_reader;

/* Reads the next hypothesis. After the last, record->line.start is NULL. */
lf_fault lf_next_record(lf_reader *reader, lf_record *record);

/* Start from all zeros. `offsets` holds count + 1 integers once a list has been read. */
typedef struct {
    lf_buffer data, offsets;
    int64_t count;
} lf_collected;

/* Appends the string or strings that the reader's JSON lines hold under `key`.
   Any of the lines may hold them, but all that do must agree. */
lf_fault lf_collect(lf_reader *reader, lf_key key, lf_collected *out);

/* `features` followed by those that marian-scorer has put at the end of the `alignment` field,
   which may also hold word scores.
   The start is NULL if memory runs out. */
lf_span lf_with_appended(lf_span features, lf_span alignment, lf_buffer *scratch);

#endif
