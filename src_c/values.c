#include "values.h"

#include "numerals.h"
#include "unicode.h"

LF_INLINE const uint8_t *skip_blanks(const uint8_t *p) {
    if (LF_LIKELY(p[0] == ' ' && p[1] > ' ')) return p + 1; /* a branch, so that p waits for no load */
    while (lf_is_blank(*p)) p++;
    return p;
}

LF_INLINE const uint8_t *token_end(const uint8_t *p, const uint8_t *end) {
    for (; p < end; p += 16) {
        lf_bytes16 window = lf_load16(p);
        uint32_t blanks = lf_mask16((window == ' ') | (window == '\t') | (window == '\r'));
        if (blanks) return p + __builtin_ctz(blanks) < end ? p + __builtin_ctz(blanks) : end;
    }
    return end;
}

/* Reads a label and returns where its values start, or NULL if the token is no label. */
LF_INLINE const uint8_t *read_label(const uint8_t *p, const uint8_t *end, lf_labelled *found) {
    const uint8_t *stop = token_end(p, end), *mark = stop - 1;
    if (*mark != ':')
        while (mark > p && *mark != '=') mark--;
    *found = (lf_labelled){{p, mark}, 0, *mark, mark + 1 < stop};
    return mark > p ? mark + 1 : NULL;
}

/* Reads up to `most` numbers, counting them in *count, and returns what follows them. */
LF_INLINE const uint8_t *read_numbers(const uint8_t *p, const uint8_t *end, int64_t most, double *out, int64_t *count) {
    double unused;
    int64_t n = 0;
    for (const uint8_t *next; n < most && (p = skip_blanks(p)) < end; p = next, n++)
        if (!(next = lf_number(p, out ? out + n : &unused))) break;
    *count = n;
    return p;
}

const uint8_t *lf_survey_group(const uint8_t *p, const uint8_t *end, lf_labelled *found) {
    double value;
    if (lf_number(p, &value)) *found = (lf_labelled){{p, p}, 0, 0, 0};
    else if (!(p = read_label(p, end, found))) return NULL;
    p = read_numbers(p, end, INT64_MAX, NULL, &found->width);
    return found->width ? p : NULL;
}

/* Explains why the `expected` values of a label, which start at p, could not be read. */
static lf_fault bad_values(lf_span label, const uint8_t *p, const uint8_t *end, int64_t expected, lf_trouble *trouble) {
    lf_labelled next;
    const uint8_t *start = p;
    *trouble = (lf_trouble){LF_WRONG_WIDTH, .label = label, .expected = expected};
    p = read_numbers(p, end, INT64_MAX, NULL, &trouble->found);
    if (p < end && (p == start || !read_label(p, end, &next))) {
        trouble->token = (lf_span){p, token_end(p, end)};
        trouble->fault = LF_NOT_A_NUMBER;
    }
    return trouble->fault;
}

/* Adds a sparse entry. A name that stands twice in a field keeps its last value. */
LF_INLINE lf_fault add_entry(lf_values *v, lf_span label, double value, int64_t first) {
    int64_t known = v->sparse_names->count;
    int32_t number = lf_names_add(v->sparse_names, label.start, label.end - label.start);
    if (number < 0) return number == LF_NAMES_FULL ? LF_TOO_MANY_NAMES : LF_NO_MEMORY;
    if (number == known && lf_invalid_utf8(label.start, label.end)) return LF_NOT_UTF8;
    int32_t *indices = lf_reserve(&v->indices, (size_t)(v->entries + 1) * sizeof *indices);
    float *values = lf_reserve(&v->values, (size_t)(v->entries + 1) * sizeof *values);
    uint32_t *places = lf_reserve(&v->places, (size_t)v->sparse_names->count * sizeof *places);
    if (!indices || !values || !places) return LF_NO_MEMORY;
    while (v->placed <= number) places[v->placed++] = 0;
    int64_t place = first + places[number];
    if (place >= v->entries || indices[place] != number) {
        if (value == 0) return LF_FINE;
        place = v->entries++;
    }
    places[number] = (uint32_t)(place - first);
    indices[place] = number, values[place] = (float)value;
    return LF_FINE;
}

enum { NAMES_IN_CACHE = 30000, MOST_UNUSUAL = 16 };

/* With many sparse names nearly every look-up misses the cache, so a line's all start at once. */
static void expect_names(const lf_names *names, const uint8_t *p, const uint8_t *end) {
    for (lf_labelled found; (p = skip_blanks(p)) < end; p = token_end(p, end))
        if (!lf_is_digit(*p) && *p != '-' && read_label(p, end, &found))
            lf_names_expect(names, p, found.label.end - p);
}

/* The group that this occurrence of a label fills, or -1. */
LF_INLINE int64_t find_group(const lf_values *v, lf_span label) {
    int32_t number = lf_names_find(v->labels, label.start, label.end - label.start);
    int64_t g = number < 0 ? -1 : v->first_group[number];
    while (g >= 0 && v->groups[g].seen == v->fields && v->groups[g].twin >= 0) g = v->groups[g].twin;
    return g;
}

/* Where the values start if the label at p is that of group g, else NULL. */
LF_INLINE const uint8_t *after_label(const lf_values *v, int64_t g, const uint8_t *p, const uint8_t *end) {
    if (g == v->group_count || v->groups[g].seen == v->fields) return NULL;
    const int64_t *offset = (const int64_t *)v->labels->offsets.data + v->groups[g].label;
    int64_t length = offset[1] - offset[0];
    if (!length || length >= end - p || p[length] != v->groups[g].mark) return NULL;
    const uint8_t *label = (const uint8_t *)v->labels->data.data + offset[0];
    if (LF_UNLIKELY(length > 32)) return memcmp(label, p, (size_t)length) ? NULL : p + length + 1;
    uint64_t same = lf_mask16(lf_load16(label) == lf_load16(p)) | lf_mask16(lf_load16(label + 16) == lf_load16(p + 16)) << 16;
    return __builtin_ctzll(~same) >= length ? p + length + 1 : NULL;
}

/* The spaces of a field one after another, and then its end. They are found 64 bytes at a time. */
typedef struct {
    const uint8_t *block, *end;
    uint64_t left; /* those of this block that are still to come */
} spaces;

LF_INLINE uint64_t spaces_in(const uint8_t *block, const uint8_t *end) {
    uint64_t found = lf_find64(block, ' ');
    return end - block < 64 ? found | ~UINT64_C(0) << (end - block) : found;
}

LF_INLINE const uint8_t *next_space(spaces *s) {
    while (LF_UNLIKELY(!s->left)) s->left = spaces_in(s->block += 64, s->end);
    const uint8_t *space = s->block + (uint32_t)__builtin_ctzll(s->left);
    s->left &= s->left - 1;
    return space;
}

/* Most fields start with every group in order, and have single spaces. No number then has to wait
   for the end of the one before. Returns the end of the last value, or NULL for any other field.
   *label and *values are those of the last group. */
static const uint8_t *read_usual(lf_values *v, lf_span field, double *row, lf_span *label, const uint8_t **values) {
    const lf_group *last = v->groups + v->group_count - 1;
    lf_numeral *first = lf_reserve(&v->numerals, (size_t)(last->column + last->width) * sizeof *first), *next = first;
    spaces gaps = {field.start, field.end, spaces_in(field.start, field.end)};
    const uint8_t *p = field.start, *start = p, *named = p;
    if (!first || !lf_ends_number(*field.end)) return NULL;
    for (int64_t g = 0; g < v->group_count; g++) {
        if (p >= field.end) return NULL;
        if (!(start = after_label(v, g, named = p, field.end))) {
            if (g || find_group(v, (lf_span){p, p})) return NULL;
            start = p; /* bare numbers */
        }
        p = start;
        if (start > named && *start == ' ' && next_space(&gaps) != p++) return NULL;
        for (lf_numeral *stop = next + v->groups[g].width; next < stop; next++) {
            if (LF_UNLIKELY(p >= field.end)) return NULL;
            const uint8_t *space = next_space(&gaps);
            *next = lf_numeral_of(p, space);
            p = space + 1;
        }
    }
    if (!lf_numerals(first, next - first, row)) return memset(row, 0, (size_t)(next - first) * sizeof *row), NULL;
    for (int64_t g = 0; g < v->group_count; g++) v->groups[g].seen = v->fields;
    *label = (lf_span){named, start - (start > named)}, *values = start;
    return p - 1;
}

lf_fault lf_read_values(lf_values *v, lf_span field, double *row, lf_trouble *trouble) {
    const uint8_t *p = field.start, *end = field.end, *start = NULL;
    const int64_t first = v->entries;
    int64_t expected = 0, matched = 0, count, width = 0;
    lf_span label = {p, p};
    v->fields++;
    if (v->sparse_names->count > NAMES_IN_CACHE) expect_names(v->sparse_names, p, end);
    if (v->group_count && v->unusual < MOST_UNUSUAL) {
        const uint8_t *rest = read_usual(v, field, row, &label, &start);
        v->unusual += rest ? -1 : 1;
        if (rest) p = skip_blanks(rest), expected = matched = v->group_count, width = v->groups[matched - 1].width;
    }
    for (; p < end; p = skip_blanks(p)) {
        /* Most lines repeat the order of the labels, so the next one is tried before any look-up. */
        int64_t g = expected;
        const uint8_t *values = after_label(v, g, p, end), *next = NULL;
        if (LF_LIKELY(values != NULL)) {
            next = read_numbers(values, end, v->groups[g].width, row + v->groups[g].column, &count);
            if (LF_UNLIKELY(count < v->groups[g].width)) {
                memset(row + v->groups[g].column, 0, (size_t)v->groups[g].width * sizeof *row);
                values = NULL;
            }
        }
        if (LF_LIKELY(values != NULL)) {
            label = (lf_span){p, values - 1}, width = count;
        } else {
            lf_labelled found;
            double value = 0;
            if (!(values = read_label(p, end, &found))) {
                if (start) return bad_values(label, start, end, width, trouble);
                values = p, found.label.end = p;
            }
            label = found.label;
            g = find_group(v, label);
            width = g < 0 ? 1 : v->groups[g].width;
            next = read_numbers(values, end, width, g < 0 ? &value : row + v->groups[g].column, &count);
            if (count < width) return bad_values(label, values, end, width, trouble);
            int steady = label.start == label.end ||
                         (found.mark == '=' && !found.glued &&
                          !(v->underscores_vary && memchr(label.start, '_', (size_t)(label.end - label.start))));
            lf_fault fault = LF_FINE;
            if (g < 0) fault = !steady ? add_entry(v, label, value, first) : lf_invalid_utf8(label.start, label.end) ? LF_NOT_UTF8 : LF_EXTRA_FEATURE;
            else if (v->groups[g].seen == v->fields && v->groups[g].required) fault = LF_EXTRA_FEATURE;
            if (fault) return (*trouble = (lf_trouble){fault, .label = label, .token = label}).fault;
        }
        if (g >= 0) {
            matched += v->groups[g].seen != v->fields;
            v->groups[g].seen = v->fields;
            expected = g + 1;
        }
        start = values, p = next;
    }
    for (int64_t g = 0; matched < v->group_count; g++) {
        if (v->groups[g].seen == v->fields) continue;
        if (v->groups[g].required) return (*trouble = (lf_trouble){LF_MISSING_FEATURE, .group = g}).fault;
        v->groups[g].missed = 1, matched++;
    }
    return LF_FINE;
}

void lf_values_free(lf_values *v) { free(v->indices.data), free(v->values.data), free(v->places.data), free(v->numerals.data); }
