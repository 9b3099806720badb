/* What the index and the parser must agree on about a line. Every line ends in a line feed. */
#ifndef LF_LINES_H
#define LF_LINES_H

#include "unicode.h"

#define LF_MAX_LINE (16 << 20)
#define LF_MAX_TEXT (1 << 20)
#define LF_MAX_WORDS 100000

typedef struct { const uint8_t *start, *end; } lf_span;

typedef enum {
    LF_BARS,       /* id ||| text ||| features ||| total */
    LF_ID_TEXT,    /* id ||| text */
    LF_PLAIN,      /* text */
    LF_TEXT_SCORE, /* text TAB score */
    LF_KALDI,      /* key text; the caller finds the lists from the keys */
    LF_LIGHTGBM,   /* LF_SVMLIGHT without qid */
    LF_SCORE_TEXT, /* score ||| text */
    LF_FAIRSEQ_H,  /* H-id TAB score TAB text, among other lines */
    LF_FAIRSEQ_D,  /* the same with D */
    LF_SVMLIGHT,   /* target qid:id index:value ... # text */
    LF_JSON,       /* an object per hypothesis */
    LF_SOCKEYE,    /* an object per list */
} lf_style;

/* Whether lines have no id, so that lists are found by counting them. */
LF_INLINE int lf_is_counted(lf_style style) { return style >= LF_PLAIN && style <= LF_SCORE_TEXT; }

typedef struct {
    /* For LF_BARS: the usual number of fields, and where the features and the total are, from 0.
       The text is field 1, and takes up any further fields that the others leave over.
       In every style, `total` is -1 if lines have none. */
    int64_t fields, features, total;
    int64_t style;
    /* Whether lines have their style's optional part. LF_BARS: the field in which features follow
       an alignment, or 0.       Counted lines: a last field after the text. fairseq: P lines. LF_JSON: features besides the score. */
    int64_t extras;
} lf_layout;

typedef enum {
    LF_FINE,
    LF_NO_MEMORY,
    LF_READ_FAILED,
    LF_FILE_CHANGED,
    LF_LINE_TOO_LONG,
    LF_TEXT_TOO_LONG,
    LF_TOO_MANY_NAMES,
    LF_WRONG_SHAPE,
    LF_TOO_FEW_FIELDS,
    LF_NOT_UTF8,
    LF_NOT_A_NUMBER,
    LF_BAD_TOTAL,
    LF_WRONG_WIDTH,
    LF_MISSING_FEATURE,
    LF_EXTRA_FEATURE,
    LF_BAD_TARGET,
    LF_BAD_JSON,
    LF_BAD_STRING,
    LF_DISAGREES,
    LF_KEY_TWICE,
} lf_fault;

LF_INLINE int lf_is_blank(uint8_t c) { return c == ' ' || c == '\t' || c == '\r'; }

LF_INLINE lf_span lf_trim(const uint8_t *start, const uint8_t *end) {
    while (start < end && lf_is_blank(*start)) start++;
    while (end > start && lf_is_blank(end[-1])) end--;
    return (lf_span){start, end};
}

LF_INLINE int lf_equal(lf_span a, lf_span b) {
    return a.end - a.start == b.end - b.start && !memcmp(a.start, b.start, (size_t)(a.end - a.start));
}

/* Any line may start with a byte-order mark, since concatenated files have them in the middle. */
LF_INLINE const uint8_t *lf_after_bom(const uint8_t *start, const uint8_t *end) {
    return start + (end - start >= 3 && !memcmp(start, "\xEF\xBB\xBF", 3) ? 3 : 0);
}

LF_INLINE lf_span lf_line_content(const uint8_t *start, const uint8_t *end) { return lf_trim(lf_after_bom(start, end), end); }

/* Whether a text is within the limits and, if it may have `wide` characters, is UTF-8. */
static inline lf_fault lf_check_text(lf_span text, int wide) {
    int64_t length = text.end - text.start, words = 0;
    if (length > LF_MAX_TEXT) return LF_TEXT_TOO_LONG;
    if (length > 2 * LF_MAX_WORDS)
        for (const uint8_t *p = text.start; p < text.end; p++) words += *p > ' ' && (p == text.start || p[-1] <= ' ');
    if (words > LF_MAX_WORDS) return LF_TEXT_TOO_LONG;
    return wide && lf_invalid_utf8(text.start, text.end) ? LF_NOT_UTF8 : LF_FINE;
}

LF_INLINE int lf_is_separator(const uint8_t *p) { return !memcmp(p, "|||", 3); }

#endif
