#include "parse.h"

#include "clean.h"
#include "number.h"
#include "unicode.h"

/* The hash tables of one list. A row is entered under the hash of its field's bytes, which spares
   parsing most repeats, and under that of its values, which finds the rest. */
typedef struct { uint64_t hash; int64_t number_plus_one; } slot;

typedef struct {
    lf_parser *parser;
    lf_piece *piece;
    slot *text_slots, *row_slots;
    uint64_t text_mask, row_mask;
    int64_t lines, rows, texts;
    double *totals, last_total;
} state;

typedef struct { lf_span text, features, total; } fields;

LF_INLINE slot *find_slot(slot *slots, uint64_t mask, uint64_t hash) {
    uint64_t i = hash & mask;
    while (slots[i].number_plus_one && slots[i].hash != hash) i = (i + 1) & mask;
    return slots + i;
}

LF_INLINE uint64_t hash_doubles(const double *x, int64_t n, uint64_t seed) {
    for (int64_t i = 0; i < n; i++) seed += lf_mix(lf_load8(x + i), (uint64_t)i);
    return seed;
}

static uint64_t hash_row(const state *s, const double *row, int64_t first_entry, uint64_t seed) {
    const lf_values *v = &s->parser->values;
    for (int64_t k = first_entry; k < v->entries; k++) {
        uint32_t bits;
        memcpy(&bits, (const float *)v->values.data + k, sizeof bits);
        if (bits) seed += lf_mix(bits, ~(uint64_t)((const int32_t *)v->indices.data)[k]);
    }
    return hash_doubles(row, s->parser->given_column, seed);
}

static lf_fault fail(state *s, lf_fault fault, lf_span token) {
    return (s->piece->trouble = (lf_trouble){fault, .token = token}).fault;
}

static lf_fault check_text(state *s, lf_span text, int wide) {
    int64_t length = text.end - text.start, spaces = 0;
    if (length >= 2 * LF_MAX_WORDS)
        for (const uint8_t *p = text.start; p < text.end; p++) spaces += *p == ' ';
    if (length > LF_MAX_TEXT || spaces >= LF_MAX_WORDS) return fail(s, LF_TEXT_TOO_LONG, text);
    const uint8_t *bad = wide ? lf_invalid_utf8(text.start, text.end) : NULL;
    return bad ? fail(s, LF_NOT_UTF8, (lf_span){bad, text.end}) : LF_FINE;
}

static void tally_total(state *s, double total, int64_t row, int repeat) {
    lf_tally *tally = &s->piece->tally;
    tally->falls += total < s->last_total;
    tally->rises += total > s->last_total;
    s->last_total = total;
    if (!repeat) s->totals[row] = total;
    /* Totals are printed with few digits, and may be summed in another order. */
    tally->disagreements += fabs(total - s->totals[row]) > 1e-4 * fabs(total) + 1e-6;
}

/* Adds a line. After a fault nothing of it remains, so the caller can try another division. */
static lf_fault add_line(state *s, const fields *f) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
    lf_fault fault;
    double total = 0;
    if (f->total.start < f->total.end && lf_number(f->total.start, &total) != f->total.end)
        return fail(s, LF_BAD_TOTAL, f->total);

    int wide;
    uint8_t *text = piece->text + piece->text_offsets[s->texts];
    int64_t length = lf_clean(f->text, parser->cleaning, text, &wide);
    uint64_t text_hash = lf_hash(text, length, 0), seed = text_hash;
    slot *text_slot = find_slot(s->text_slots, s->text_mask, text_hash);
    if (!text_slot->number_plus_one && (fault = check_text(s, (lf_span){text, text + length}, wide))) return fault;

    const double *given = piece->given ? piece->given + s->lines * parser->given_width : NULL;
    double target = piece->given_targets ? piece->given_targets[s->lines] : 0;
    if (given) seed = lf_mix(seed, hash_doubles(given, parser->given_width, 0));
    if (piece->given_targets) seed = lf_mix(seed, lf_load8(&target));
    if (parser->total_matters) seed = lf_mix(seed, lf_load8(&total));
    uint64_t byte_hash = lf_hash(f->features.start, f->features.end - f->features.start, seed);
    slot *same = find_slot(s->row_slots, s->row_mask, byte_hash);
    int repeat = same->number_plus_one != 0;
    if (!repeat) {
        double *row = piece->dense + s->rows * parser->width;
        memset(row, 0, (size_t)parser->width * sizeof *row);
        fault = lf_read_values(&parser->values, f->features, row, &piece->trouble);
        if (fault) return parser->values.entries = piece->indptr[s->rows], fault;
        uint64_t value_hash = hash_row(s, row, piece->indptr[s->rows], ~seed);
        slot *equal = find_slot(s->row_slots, s->row_mask, value_hash);
        if ((repeat = equal->number_plus_one != 0)) {
            parser->values.entries = piece->indptr[s->rows];
        } else {
            if (!text_slot->number_plus_one) {
                *text_slot = (slot){text_hash, ++s->texts};
                piece->text_offsets[s->texts] = text + length - piece->text;
            }
            if (given) memcpy(row + parser->given_column, given, (size_t)parser->given_width * sizeof *row);
            if (parser->total_column >= 0) row[parser->total_column] = total;
            piece->tally.empty += !length;
            piece->targets[s->rows] = target;
            piece->text_of[s->rows] = text_slot->number_plus_one - 1;
            piece->indptr[++s->rows] = parser->values.entries;
            *equal = (slot){value_hash, s->rows};
        }
        if (LF_UNLIKELY(same == equal)) same = find_slot(s->row_slots, s->row_mask, byte_hash);
        *same = (slot){byte_hash, equal->number_plus_one};
    }
    tally_total(s, total, same->number_plus_one - 1, repeat);
    piece->row_of[s->lines++] = same->number_plus_one - 1;
    return LF_FINE;
}

/* Finds the end of the line at p, and where each of its fields ends. Returns how many, or -1. */
static int64_t find_fields(lf_buffer *bars, const uint8_t *p, const uint8_t *limit) {
    int64_t count = 0;
    for (const uint8_t *free_from = p; p < limit; p += 64) {
        const uint8_t **ends = lf_reserve(bars, (size_t)(count + 64) * sizeof *ends);
        if (!ends) return -1;
        uint64_t feeds = lf_find64(p, '\n'), marks = lf_find64(p, '|') & (feeds ^ (feeds - 1));
        while (marks) {
            int at = __builtin_ctzll(marks), found = p + at >= free_from && lf_is_separator(p + at);
            if (found) ends[count++] = p + at, free_from = p + at + 3;
            marks &= ~((found ? UINT64_C(7) : UINT64_C(1)) << at);
        }
        if (feeds) return ends[count] = p + __builtin_ctzll(feeds), count + 1;
    }
    return 0;
}

LF_INLINE lf_span field_at(const uint8_t **ends, int64_t count, int64_t k) {
    const uint8_t *end = ends[count - 1];
    return k < count ? lf_trim(ends[k - 1] + 3, ends[k]) : (lf_span){end, end};
}

/* Adds a line whose text takes up `extra` more fields than usual. */
static lf_fault add_divided(state *s, const uint8_t *start, const uint8_t **ends, int64_t count, int64_t extra) {
    lf_layout layout = s->parser->layout;
    lf_piece *piece = s->piece;
    if (layout.features + extra >= count) return fail(s, LF_TOO_FEW_FIELDS, (lf_span){start, ends[count - 1]});
    fields f = {
        lf_trim(ends[0] + 3, ends[1 + extra]),
        field_at(ends, count, layout.features + extra),
        field_at(ends, count, layout.total < 0 ? count : layout.total + extra),
    };
    int no_total = layout.total >= 0 && f.total.start == f.total.end;
    if (extra && (no_total || f.features.start == f.features.end)) return LF_TOO_FEW_FIELDS;
    lf_fault fault = add_line(s, &f);
    if (fault) return fault;
    if (no_total && !piece->tally.no_total++) piece->tally.first_without_total = start - piece->data;
    if (piece->marks) {
        lf_span line = lf_line_content(start, ends[count - 1]);
        const uint8_t *data = piece->data;
        if (f.total.start == f.total.end) f.total = (lf_span){f.features.end, f.features.end};
        piece->marks[s->lines - 1] =
            (lf_marks){line.start - data, f.features.end - data, f.total.start - data, f.total.end - data, line.end - data};
    }
    return LF_FINE;
}

/* A text may hold separators, and a line may have fields of its own at the end. The division that
   leaves the usual number of fields is tried first, then every other from the shortest text up. */
static lf_fault add_fields(state *s, const uint8_t *start, const uint8_t **ends, int64_t count) {
    enum { MOST_TRIES = 32 };
    int64_t likely = count - s->parser->layout.fields;
    if (likely > 0 && !add_divided(s, start, ends, count, likely)) return LF_FINE;
    for (int64_t extra = 0; extra < count && extra < MOST_TRIES; extra++)
        if (!add_divided(s, start, ends, count, extra)) return LF_FINE;
    return add_divided(s, start, ends, count, 0);
}

static lf_fault parse_list(state *s, int64_t list) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
    int64_t last_line = s->lines + piece->list_lines[list], size = lf_table_size(2 * piece->list_lines[list]);
    s->text_slots = lf_zeroed(&parser->text_slots, (size_t)size * sizeof(slot));
    s->row_slots = lf_zeroed(&parser->row_slots, (size_t)(2 * size) * sizeof(slot));
    s->totals = lf_reserve(&parser->totals, (size_t)last_line * sizeof(double));
    if (!s->text_slots || !s->row_slots || !s->totals) return LF_NO_MEMORY;
    s->text_mask = (uint64_t)size - 1, s->row_mask = 2 * (uint64_t)size - 1;
    s->last_total = NAN;
    const uint8_t *p = piece->data + piece->list_starts[list], *limit = piece->data + piece->list_starts[list + 1];
    while (p < limit) {
        piece->trouble_at = p - piece->data;
        int64_t count = find_fields(&parser->bars, p, limit);
        const uint8_t **ends = parser->bars.data;
        if (count < 0) return LF_NO_MEMORY;
        if (!count || ends[count - 1] >= limit) return LF_FILE_CHANGED;
        lf_fault fault = count == 1 ? LF_FINE : s->lines == last_line ? LF_FILE_CHANGED : add_fields(s, p, ends, count);
        if (fault) return fault;
        p = ends[count - 1] + 1;
    }
    piece->bounds[list + 1] = s->rows, piece->text_bounds[list + 1] = s->texts;
    return s->lines == last_line ? LF_FINE : LF_FILE_CHANGED;
}

lf_fault lf_parse(lf_parser *parser, lf_piece *piece) {
    state s = {.parser = parser, .piece = piece};
    lf_fault fault = LF_FINE;
    parser->values.entries = 0;
    piece->bounds[0] = piece->text_bounds[0] = piece->text_offsets[0] = piece->indptr[0] = 0;
    for (int64_t list = 0; list < piece->lists && !fault; list++) fault = parse_list(&s, list);
    if (fault != piece->trouble.fault) piece->trouble = (lf_trouble){.fault = fault};
    return fault;
}

void lf_parser_free(lf_parser *parser) {
    free(parser->bars.data), free(parser->text_slots.data), free(parser->row_slots.data), free(parser->totals.data);
    free(parser->values.indices.data), free(parser->values.values.data), free(parser->values.places.data);
}
