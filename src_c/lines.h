/* What the index and the parser must agree on about a line. Every line ends in a line feed. */
#ifndef LF_LINES_H
#define LF_LINES_H

#include "common.h"

#define LF_MAX_LINE (16 << 20)

typedef struct { const uint8_t *start, *end; } lf_span;

typedef enum {
    LF_FINE,
    LF_NO_MEMORY,
    LF_READ_FAILED,
    LF_FILE_CHANGED,
    LF_LINE_TOO_LONG,
    LF_TEXT_TOO_LONG,
    LF_TOO_MANY_NAMES,
    LF_NO_ID,
    LF_TOO_FEW_FIELDS,
    LF_NOT_UTF8,
    LF_NOT_A_NUMBER,
    LF_BAD_TOTAL,
    LF_WRONG_WIDTH,
    LF_MISSING_FEATURE,
    LF_EXTRA_FEATURE,
} lf_fault;

LF_INLINE int lf_is_blank(uint8_t c) { return c == ' ' || c == '\t' || c == '\r'; }

LF_INLINE lf_span lf_trim(const uint8_t *start, const uint8_t *end) {
    while (start < end && lf_is_blank(*start)) start++;
    while (end > start && lf_is_blank(end[-1])) end--;
    return (lf_span){start, end};
}

/* A line without its blanks and byte-order mark, which concatenated files have in the middle. */
LF_INLINE lf_span lf_line_content(const uint8_t *start, const uint8_t *end) {
    return lf_trim(start + (end - start >= 3 && !memcmp(start, "\xEF\xBB\xBF", 3) ? 3 : 0), end);
}

LF_INLINE int lf_is_separator(const uint8_t *p) { return !memcmp(p, "|||", 3); }

#endif
