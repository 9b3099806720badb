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

/* Whether a value is valid JSON throughout. Raw control characters in strings are let pass. */
int lf_json_is_valid(lf_span value);

/* The members that mean something on a line. */
typedef enum {
    LF_KEY_ID, LF_KEY_TEXT, LF_KEY_FEATURES, LF_KEY_SPARSE, LF_KEY_SCORE, LF_KEY_TARGET, LF_KEY_REFERENCES, LF_KEY_SOURCE,
    LF_KEY_SENTENCE_ID, LF_KEY_TRANSLATION, LF_KEY_TRANSLATIONS, LF_KEY_SCORES, LF_KEY_OTHER,
} lf_key;

/* Which of them a key names, however it is escaped. */
lf_key lf_json_key(lf_span key);

/* Whether a span is exactly this literal. */
#define LF_IS(span, literal) \
    ((span).end - (span).start == sizeof(literal) - 1 && !memcmp((span).start, literal, sizeof(literal) - 1))

#endif
