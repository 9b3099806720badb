/* Walks JSON within one line, in place. A value is a span, and is only looked into when asked for.
   Python's NaN and Infinity pass as values, since Sockeye and json.dumps write them. */
#ifndef LF_JSON_H
#define LF_JSON_H

#include "lines.h"

/* The members of an object or the items of an array that are still to come. */
typedef struct {
    const uint8_t *p, *end;
    uint8_t closer;
    int started, broken;
} lf_json;

/* Stands before the first member of an object ('{') or item of an array ('['); anything else is broken. */
lf_json lf_json_open(lf_span value, uint8_t opener);

/* Reads the next value and, in an object, its key with the quotes. Returns 0 at the end or if broken. */
int lf_json_next(lf_json *json, lf_span *key, lf_span *value);

/* Writes a string's text, which is never longer, to `out`. Returns where it ends, or NULL if the
   value is no string, or has a bad escape or half a surrogate pair. */
uint8_t *lf_json_text(lf_span value, uint8_t *out);

/* Whether a span is exactly this literal. */
#define LF_IS(span, literal) \
    ((span).end - (span).start == sizeof(literal) - 1 && !memcmp((span).start, literal, sizeof(literal) - 1))

#endif
