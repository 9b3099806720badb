#include "clean.h"

static const uint8_t *after_digits(const uint8_t *p, const uint8_t *end) {
    while (p < end && lf_is_digit(*p)) p++;
    return p;
}

/* |3-4|, or |3-4,...| when the decoder reports more about each phrase. */
static int is_segment(const uint8_t *p, const uint8_t *end) {
    if (*p != '|' || end[-1] != '|') return 0;
    const uint8_t *dash = after_digits(p + 1, end);
    if (dash == p + 1 || *dash != '-') return 0;
    const uint8_t *rest = after_digits(dash + 1, end);
    return rest > dash + 1 && (rest + 1 == end || *rest == ',');
}

static int64_t rebuild(lf_span text, int marks, uint8_t *start) {
    uint8_t *out = start;
    int gap = 0; /* whether a space is due before the next character */
    for (const uint8_t *p = text.start, *end; p < text.end; p = end + 1) {
        for (end = p; end < text.end && *end != ' ';) end++;
        if (end == p || (marks & LF_SEGMENTS && is_segment(p, end))) continue;
        int joined = marks & LF_BPE && end - p >= 2 && !memcmp(end - 2, "@@", 2);
        for (const uint8_t *last = end - 2 * joined; p < last; p++) {
            if (marks & LF_SENTENCEPIECE && last - p >= 3 && !memcmp(p, "\xE2\x96\x81", 3)) {
                gap = 1, p += 2;
                continue;
            }
            if (gap && out > start) *out++ = ' ';
            *out++ = *p, gap = 0;
        }
        gap |= !joined && !(marks & LF_SENTENCEPIECE);
    }
    return out - start;
}

static int ends_in_segment(lf_span text) {
    const uint8_t *last = text.end;
    if (text.start == text.end || last[-1] != '|') return 0;
    while (last > text.start && last[-1] != ' ') last--;
    return is_segment(last, text.end);
}

/* Which subword markers a text has. "@@" counts only at the end of a longer word. */
static int subword_marks(lf_span text) {
    int marks = 0;
    for (const uint8_t *p = text.start; text.end - p >= 3; p++) {
        if (!memcmp(p, "\xE2\x96\x81", 3)) marks |= LF_SENTENCEPIECE;
        if (!memcmp(p + 1, "@@", 2) && *p > ' ' && (p + 3 == text.end || p[3] == ' ')) marks |= LF_BPE;
    }
    return marks;
}

static lf_span first_factor(lf_span text) {
    for (const uint8_t *p = text.start; text.end - p >= 5; p++)
        if (!memcmp(p, "|COL|", 5)) return lf_trim(text.start, p);
    return text;
}

int64_t lf_clean(lf_span text, int marks, uint8_t *out, int *wide) {
    if (LF_UNLIKELY(marks & LF_FACTORS)) text = first_factor(text);
    int64_t length = text.end - text.start;
    uint32_t high = 0, pairs = 0;
    for (int64_t i = 0; i < length; i += 16) {
        lf_bytes16 v = lf_load16(text.start + i), next = lf_load16(text.start + i + 1);
        uint32_t inside = (uint32_t)lf_low_bits(length - i);
        memcpy(out + i, &v, 16);
        high |= lf_mask16((lf_truth16)v) & inside;
        /* Two spaces, "@@", or the last two bytes of U+2581. */
        pairs |= lf_mask16(((v == next) & ((v == ' ') | (v == '@'))) | ((v == 0x96) & (next == 0x81))) & inside;
    }
    *wide = high != 0;
    marks &= (pairs ? LF_SQUEEZE | subword_marks(text) : 0) | (ends_in_segment(text) ? LF_SEGMENTS : 0);
    return marks ? rebuild(text, marks, out) : length;
}
