#include "json.h"

LF_INLINE const uint8_t *after_blanks(const uint8_t *p, const uint8_t *end) {
    while (p < end && lf_is_blank(*p)) p++;
    return p;
}

/* What follows the string that opens at p, or NULL. */
static const uint8_t *after_string(const uint8_t *p, const uint8_t *end) {
    for (p++; p < end;) {
        int at = __builtin_ctz(lf_mask16((lf_load16(p) == '"') | (lf_load16(p) == '\\')) | 0x10000);
        p += at;
        if (at == 16 || p >= end) continue;
        if (*p == '"') return p + 1;
        p += 2;
    }
    return NULL;
}

static const uint8_t *after_value(const uint8_t *p, const uint8_t *end) {
    if (p == end) return NULL;
    if (*p == '"') return after_string(p, end);
    int nested = (*p | 32) == '{'; /* which "[" is too, but for one bit */
    const uint8_t *start = p;
    for (int64_t depth = 0; p && p < end;) {
        lf_bytes16 v = lf_load16(p);
        lf_truth16 stops = ((v | 32) == '{') | ((v | 32) == '}') | (v == '"');
        int at = __builtin_ctz(lf_mask16(nested ? stops : stops | (v == ',') | (v <= ' ')) | 0x10000);
        p += at;
        if (at == 16 || p >= end) continue;
        if (!nested) return p > start ? p : NULL;
        if (*p == '"') p = after_string(p, end);
        else if (!(depth += (*p++ | 32) == '{' ? 1 : -1)) return p;
    }
    return NULL;
}

lf_json lf_json_open(lf_span value, uint8_t opener) {
    int broken = value.start == value.end || *value.start != opener;
    return (lf_json){broken ? value.end : value.start + 1, value.end, (uint8_t)(opener + 2), 0, broken};
}

int lf_json_next(lf_json *json, lf_span *key, lf_span *value) {
    if (json->broken) return 0;
    const uint8_t *end = json->end, *p = after_blanks(json->p, end);
    if (p + 1 == end && *p == json->closer) return 0;
    json->broken = 1;
    if (json->started && (p == end || *p++ != ',')) return 0;
    p = after_blanks(p, end);
    if (json->closer == '}') {
        key->start = p;
        if (p == end || *p != '"' || !(key->end = after_string(p, end))) return 0;
        p = after_blanks(key->end, end);
        if (p == end || *p != ':') return 0;
        p = after_blanks(p + 1, end);
    }
    if (!(json->p = after_value(p, end))) return 0;
    *value = (lf_span){p, json->p};
    json->broken = 0;
    return json->started = 1;
}

/* The code unit of the \uXXXX at p, or -1. */
static int32_t code_unit(const uint8_t *p, const uint8_t *end) {
    if (end - p < 6 || memcmp(p, "\\u", 2)) return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!lf_is_digit(p[i]) && (uint8_t)((p[i] | 32) - 'a') > 5) return -1;
        unit = unit * 16 + (p[i] & 15) + 9 * (p[i] >> 6);
    }
    return unit;
}

static uint8_t *write_utf8(int32_t code, uint8_t *out) {
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (uint8_t)(following ? 0xFF80 >> following | code >> 6 * following : code);
    while (following--) *out++ = (uint8_t)(0x80 | (code >> 6 * following & 0x3F));
    return out;
}

uint8_t *lf_json_text(lf_span value, uint8_t *out) {
    static const char ESCAPES[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";
    if (value.end - value.start < 2 || *value.start != '"') return NULL;
    for (const uint8_t *p = value.start + 1, *end = value.end - 1; p < end;) {
        const uint8_t *escape = *p == '\\' ? p : memchr(p, '\\', (size_t)(end - p));
        int64_t plain = (escape ? escape : end) - p;
        memcpy(out, p, (size_t)plain);
        out += plain, p += plain;
        if (!escape) break;
        int32_t code = code_unit(p, end);
        if (code < 0) {
            const char *known = memchr(ESCAPES, p[1], sizeof ESCAPES - 1);
            if (!known) return NULL;
            *out++ = (uint8_t)MEANINGS[known - ESCAPES], p += 2;
            continue;
        }
        p += 6;
        if (code >> 11 == 0xD800 >> 11) {
            int32_t low = code_unit(p, end);
            if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return NULL;
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)), p += 6;
        }
        out = write_utf8(code, out);
    }
    return out;
}

static const uint8_t *after_digits(const uint8_t *p, const uint8_t *end) {
    const uint8_t *start = p;
    while (p < end && lf_is_digit(*p)) p++;
    return p > start ? p : NULL;
}

static int is_number(lf_span value) {
    const uint8_t *first = value.start + (*value.start == '-'), *end = value.end, *p = after_digits(first, end);
    if (!p) return LF_IS(value, "NaN") || LF_IS(value, "Infinity") || LF_IS(value, "-Infinity");
    if (*first == '0' && p > first + 1) return 0;
    if (p < end && *p == '.') p = after_digits(p + 1, end);
    if (p && p < end && (*p | 32) == 'e') p = after_digits(p + 1 + (p[1] == '+' || p[1] == '-'), end);
    return p == end;
}

static int has_valid_escapes(lf_span string) {
    for (const uint8_t *p = string.start; (p = memchr(p, '\\', (size_t)(string.end - p))); p += 2)
        if (!memchr("\"\\/bfnrt", p[1], 8) && code_unit(p, string.end) < 0) return 0;
    return 1;
}

static int is_valid(lf_span value, int depth_left) {
    uint8_t first = *value.start;
    if (first == '"') return has_valid_escapes(value);
    if ((first | 32) != '{') return LF_IS(value, "true") || LF_IS(value, "false") || LF_IS(value, "null") || is_number(value);
    lf_json json = lf_json_open(value, first);
    for (lf_span key, item; depth_left && lf_json_next(&json, &key, &item);)
        if ((first == '{' && !has_valid_escapes(key)) || !is_valid(item, depth_left - 1)) return 0;
    return depth_left && !json.broken;
}

int lf_json_is_valid(lf_span value) { return is_valid(value, 200); }

lf_key lf_json_key(lf_span key) {
    static const char NAMES[][16] = {"id",     "text",   "features",    "sparse",      "score",        "target", "references",
                                     "source", "sentence_id", "translation", "translations", "scores"};
    uint8_t plain[6 * sizeof *NAMES];
    const uint8_t *name = key.start + 1, *end = key.end - 1;
    if (end - name >= (int64_t)sizeof plain) return LF_KEY_OTHER;
    for (const uint8_t *p = name; p < end; p++)
        if (*p == '\\') {
            name = plain, end = lf_json_text(key, plain);
            break;
        }
    if (!end || end == name || end - name >= (int64_t)sizeof *NAMES) return LF_KEY_OTHER;
    for (lf_key k = 0; k < LF_KEY_OTHER; k++)
        if (*name == NAMES[k][0] && !NAMES[k][end - name] && end[-1] && !memcmp(name, NAMES[k], (size_t)(end - name))) return k;
    return LF_KEY_OTHER;
}
