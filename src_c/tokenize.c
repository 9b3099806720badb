#include "tokenize.h"

#include "unicode.h"

LF_INLINE lf_truth16 within(lf_bytes16 v, uint8_t low, uint8_t high) {
    return (lf_bytes16)(v - low) <= (uint8_t)(high - low);
}

/* Marks the bytes that cannot simply be copied. A space is one of them only before another, and
   punctuation is none if it stands alone already. `open` says whether a word goes on at p. */
LF_INLINE uint32_t special_bytes(const uint8_t *p, lf_tokenizer kind, int open) {
    lf_bytes16 v = lf_load16(p);
    lf_truth16 space = v == ' ', before_space = lf_load16(p + 1) == ' ', special = space & before_space;
    if (kind == LF_CHAR) return 1;
    if (kind == LF_SPACES) return lf_mask16(special);
    special |= kind == LF_ZH ? v >= 0xC2 : (v == 0xC2) | within(v, 0xE1, 0xE3);
    if (kind == LF_NONE) return lf_mask16(special | (v < ' '));
    uint32_t alone = lf_mask16(within(v, '!', '~') & before_space) & (lf_mask16(space) << 1 | !open);
    return lf_mask16(special | ~(space | within(v | 32, 'a', 'z') | within(v, '0', '9') | (v >= 0x80))) & ~alone;
}

/* ASCII punctuation that 13a always sets apart: all but ' , - and the full stop. */
LF_INLINE int is_symbol(uint32_t c) {
    return (c >= '!' && c <= '&') || (c >= '(' && c <= '+') || c == '/' || (c >= ':' && c <= '@') ||
           (c >= '[' && c <= '`') || (c >= '{' && c <= '~');
}

/* What sacreBLEU's zh tokeniser treats as Chinese. Its table writes the supplementary planes with
   four-digit escapes, which selects U+2001 to U+2A6D in their place. */
static int is_chinese(uint32_t c) {
    static const uint32_t ranges[][2] = {
        {0x4E00, 0x9FBB}, {0x2FF0, 0x303F}, {0xFF00, 0xFFEF}, {0x2001, 0x2A6D}, {0x2E80, 0x2FDF},
        {0x3100, 0x312F}, {0x31A0, 0x31EF}, {0x3200, 0x4DB5}, {0xF900, 0xFA2D}, {0xFA30, 0xFA6A},
        {0xFA70, 0xFAD9}, {0xFE10, 0xFE1F}, {0xFE30, 0xFE4F},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (c >= ranges[i][0] && c <= ranges[i][1]) return 1;
    return 0;
}

/* Whether the character at p is from U+4E00 to U+9F7F, going by its first two bytes. */
LF_INLINE int starts_common_han(const uint8_t *p, const uint8_t *end) {
    return end - p >= 3 && (uint32_t)(p[0] << 8 | p[1]) - 0xE4B8 <= 0xE9BD - 0xE4B8;
}

static const uint8_t *strip_end(const uint8_t *start, const uint8_t *end) {
    while (end > start) {
        const uint8_t *last = end - 1;
        uint32_t code;
        while (last > start && end - last < 4 && (*last & 0xC0) == 0x80) last--;
        if (lf_next_char(last, end, &code) != end - last || !lf_is_space(code)) break;
        end = last;
    }
    return end;
}

/* What 13a rewrites before it splits, in the order in which it does so. */
static const struct { const char *from; int64_t length; uint8_t to; } REWRITES[] = {
    {"<skipped>", 9, 0}, {"-\n", 2, 0}, {"&quot;", 6, '"'}, {"&amp;", 5, '&'}, {"&lt;", 4, '<'}, {"&gt;", 4, '>'},
};
enum { REWRITE_COUNT = sizeof REWRITES / sizeof *REWRITES };

LF_INLINE int rewrite_applies(int rule, const uint8_t *p, const uint8_t *end) {
    return end - p >= REWRITES[rule].length && !memcmp(p, REWRITES[rule].from, (size_t)REWRITES[rule].length);
}

static uint8_t *rewrite(uint8_t *start, uint8_t *end) {
    for (int rule = 0; rule < REWRITE_COUNT; rule++) {
        uint8_t *out = start;
        for (const uint8_t *p = start; p < end;) {
            if (*p == REWRITES[rule].from[0] && rewrite_applies(rule, p, end)) {
                p += REWRITES[rule].length;
                if (REWRITES[rule].to) *out++ = REWRITES[rule].to;
            } else {
                *out++ = *p++;
            }
        }
        end = out;
    }
    return end;
}

/* Splits one text into `out` and returns the new end. With `watch`, it gives up and returns NULL
   when it meets something that 13a rewrites. */
LF_INLINE uint8_t *split(const uint8_t *start, const uint8_t *end, lf_tokenizer kind, int watch, uint8_t *out) {
    const int punctuation = kind == LF_13A || kind == LF_ZH;
    const uint8_t *p = start;
    /* 13a's first rule for stops and commas consumes two characters at a time, so in a run of them
       it applies to every other one. This is the last one to which it applied. */
    const uint8_t *consumed = NULL;
    int open = 0; /* whether a word is written but not yet closed by its space */
    while (p < end) {
        int64_t plain = !open && *p == ' ' ? 0 : __builtin_ctz(special_bytes(p, kind, open) | 0x10000);
        if (plain == 16 && end - p > 16) { /* apart from the next case, so that p waits for no load */
            memcpy(out, p, 16);
            p += 16, out += 16;
            open = p[-1] != ' ';
            continue;
        }
        if (plain) {
            if (plain > end - p) plain = end - p;
            memcpy(out, p, 16);
            p += plain, out += plain;
            open = p[-1] != ' ';
            if (p == end) break;
        }
        if ((kind == LF_ZH || kind == LF_CHAR) && starts_common_han(p, end)) {
            if (open) *out++ = ' ';
            for (open = 0; starts_common_han(p, end); p += 3, out += 4) memcpy(out, p, 4), out[3] = ' ';
            continue;
        }
        uint32_t c;
        int length = lf_next_char(p, end, &c), apart = kind == LF_CHAR;
        int space = kind == LF_SPACES ? c == ' ' : lf_is_space(c);
        if (watch && (c == '<' || c == '-' || c == '&'))
            for (int rule = 0; rule < REWRITE_COUNT; rule++)
                if (rewrite_applies(rule, p, end)) return NULL;
        if (punctuation && (c == '.' || c == ',')) {
            /* 13a pads the text with spaces; zh does not. */
            if (p == start ? kind == LF_13A : !lf_is_digit(p[-1]) && consumed != p - 1) consumed = p;
            apart = consumed == p || (p + 1 == end ? kind == LF_13A : !lf_is_digit(p[1]));
        } else if (punctuation) {
            apart = is_symbol(c) || (c == '-' && p > start && lf_is_digit(p[-1])) || (kind == LF_ZH && is_chinese(c));
        }
        if (open && (space || apart)) *out++ = ' ';
        if (!space) {
            memcpy(out, p, 4);
            out += length;
            if (apart) *out++ = ' ';
        }
        open = !space && !apart;
        p += length;
    }
    if (open) *out++ = ' ';
    return out;
}

static uint8_t *split_13a(const uint8_t *p, const uint8_t *end, uint8_t *out, lf_buffer *scratch) {
    uint8_t *done = split(p, end, LF_13A, 1, out);
    if (done) return done;
    size_t size = (size_t)(strip_end(p, end) - p);
    uint8_t *copy = lf_reserve(scratch, size);
    if (!copy) return NULL;
    memcpy(copy, p, size);
    return split(copy, rewrite(copy, copy + size), LF_13A, 0, out);
}

static uint8_t *split_zh(const uint8_t *p, const uint8_t *end, uint8_t *out) {
    end = strip_end(p, end);
    while (p < end) {
        uint32_t code;
        int length = lf_next_char(p, end, &code);
        if (!lf_is_space(code)) break;
        p += length;
    }
    return split(p, end, LF_ZH, 0, out);
}

int lf_tokenize(lf_texts texts, lf_tokenizer kind, uint8_t *out, int64_t *offsets) {
    lf_buffer scratch = {0};
    uint8_t *next = out;
    offsets[0] = 0;
    for (int64_t i = 0; i < texts.count && next; i++) {
        const uint8_t *p = texts.data + texts.offsets[i], *end = texts.data + texts.offsets[i + 1];
        switch (kind) {
        case LF_13A: next = split_13a(p, end, next, &scratch); break;
        case LF_ZH: next = split_zh(p, end, next); break;
        case LF_CHAR: next = split(p, end, LF_CHAR, 0, next); break;
        case LF_SPACES: next = split(p, end, LF_SPACES, 0, next); break;
        default: next = split(p, end, LF_NONE, 0, next);
        }
        if (next) offsets[i + 1] = next - out;
    }
    free(scratch.data);
    return next ? 0 : -1;
}

void lf_count_words(lf_texts words, int64_t *counts) {
    static const lf_bytes16 lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int64_t i = 0; i < words.count; i++) {
        const uint8_t *p = words.data + words.offsets[i], *end = words.data + words.offsets[i + 1];
        int64_t count = 0;
        while (p < end) {
            /* Lane counters, summed before their total can pass a byte. */
            lf_bytes16 spaces = {0};
            for (int round = 0; round < 15 && p < end; round++, p += 16) {
                uint8_t left = (uint8_t)(end - p < 16 ? end - p : 16);
                spaces -= (lf_bytes16)((lf_load16(p) == ' ') & (lane < left));
            }
            uint64_t half[2];
            memcpy(half, &spaces, 16);
            count += (int64_t)((half[0] + half[1]) * UINT64_C(0x0101010101010101) >> 56);
        }
        counts[i] = count;
    }
}
