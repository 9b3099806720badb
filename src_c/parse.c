#include "parse.h"

#include "clean.h"
#include "number.h"
#include "records.h"

/* The hash tables of one list. A row is entered under the hash of its bytes, which spares parsing
   most repeats. Rows that share a text are also entered under the hash of their values, which finds
   the other repeats. A slot holds the high bits of a hash, and one more than a row's place in its
   list. */
typedef uint64_t slot;
enum { PLACE_BITS = 20, PLACE_MASK = (1 << PLACE_BITS) - 1 };

typedef struct {
    lf_parser *parser;
    lf_piece *piece;
    slot *text_slots, *row_slots;
    uint64_t text_mask, row_mask;
    int64_t lines, rows, texts, first_row;
    struct { double total; uint64_t seed; int entered; } *notes; /* by row */
} state;

typedef struct {
    lf_span text, features, total, target;
    int failed; /* whether the decoder gave up on this sentence, so that its values are missing */
} fields;

LF_INLINE slot *find_slot(slot *slots, uint64_t mask, uint64_t hash) {
    uint64_t i = hash & mask;
    while (slots[i] && (slots[i] ^ hash) >> PLACE_BITS) i = (i + 1) & mask;
    return slots + i;
}

LF_INLINE slot slot_for(const state *s, uint64_t hash, int64_t row) {
    return hash >> PLACE_BITS << PLACE_BITS | (uint64_t)(row - s->first_row + 1);
}

LF_INLINE int64_t row_in(const state *s, slot full) { return s->first_row + (int64_t)(full & PLACE_MASK) - 1; }

LF_INLINE uint64_t hash_doubles(const double *x, int64_t n, uint64_t seed) {
    for (int64_t i = 0; i < n; i++) seed += lf_mix(lf_load8(x + i), (uint64_t)i);
    return seed;
}

/* Enters a row under its values, unless an equal one is there. Returns the one that is. */
static int64_t enter_values(state *s, int64_t row) {
    const lf_values *v = &s->parser->values;
    uint64_t hash = hash_doubles(s->piece->dense + row * s->parser->width, s->parser->given_column, s->notes[row].seed);
    for (int64_t k = s->piece->indptr[row]; k < s->piece->indptr[row + 1]; k++) {
        uint32_t bits;
        memcpy(&bits, (const float *)v->values.data + k, sizeof bits);
        if (bits) hash += lf_mix(bits, ~(uint64_t)((const int32_t *)v->indices.data)[k]);
    }
    slot *equal = find_slot(s->row_slots, s->row_mask, hash);
    if (!*equal) *equal = slot_for(s, hash, row);
    s->notes[row].entered = 1;
    return row_in(s, *equal);
}

static lf_fault fail(state *s, lf_fault fault, lf_span token) {
    return (s->piece->trouble = (lf_trouble){fault, .token = token}).fault;
}

/* Parses a line whose bytes are new into the next row, and sets *row to it or to an equal one.
   `seed` is the hash of what tells rows apart besides their text and features. */
static lf_fault add_row(state *s, const fields *f, uint64_t text_hash, uint64_t seed, int64_t *row) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
    lf_fault fault;
    int wide;
    uint8_t *text = piece->text + piece->text_offsets[s->texts];
    int64_t length = lf_clean(f->text, parser->cleaning, text, &wide);
    if (length != f->text.end - f->text.start) text_hash = lf_hash(text, length, 0);
    slot *text_slot = find_slot(s->text_slots, s->text_mask, text_hash);
    if ((fault = lf_check_text((lf_span){text, text + length}, wide))) return fault;

    double *values = piece->dense + s->rows * parser->width;
    memset(values, 0, (size_t)parser->width * sizeof *values);
    parser->values.entries = piece->indptr[s->rows];
    fault = lf_read_values(&parser->values, f->features, values, &piece->trouble);
    if (fault && !f->failed) return fault;
    for (int64_t column = 0; fault && column < parser->given_column; column++) values[column] = -INFINITY;
    *row = s->rows;
    piece->indptr[*row + 1] = parser->values.entries;
    s->notes[*row].seed = lf_mix(text_hash, seed), s->notes[*row].entered = 0;
    if (*text_slot) {
        int64_t earlier = row_in(s, *text_slot);
        if (!s->notes[earlier].entered) enter_values(s, earlier);
        piece->text_of[s->rows] = piece->text_of[earlier];
        *row = enter_values(s, s->rows);
    } else {
        *text_slot = slot_for(s, text_hash, *row);
        piece->text_of[*row] = s->texts;
        piece->text_offsets[++s->texts] = text + length - piece->text;
    }
    piece->tally.empty += !length && *row == s->rows && parser->layout.style != LF_SVMLIGHT && parser->layout.style != LF_LIGHTGBM;
    return LF_FINE;
}

/* Adds a line. After a fault nothing of it remains, so the caller can try another division. */
LF_INLINE lf_fault add_line(state *s, const fields *f) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
    double total = 0;
    /* The text's slot is on its way into cache while the features are hashed. */
    uint64_t text_hash = lf_hash(f->text.start, f->text.end - f->text.start, 0);
    __builtin_prefetch(s->text_slots + (text_hash & s->text_mask));
    uint64_t hash = lf_mix(text_hash, lf_hash(f->features.start, f->features.end - f->features.start, 0));
    __builtin_prefetch(s->row_slots + (hash & s->row_mask));
    if (f->total.start < f->total.end && lf_number(f->total.start, &total) != f->total.end)
        return fail(s, LF_BAD_TOTAL, f->total);

    const double *given = piece->given ? piece->given + s->lines * parser->given_width : NULL;
    double target = piece->given_targets ? piece->given_targets[s->lines] : 0;
    uint64_t seed = given ? hash_doubles(given, parser->given_width, 0) : 0;
    if (parser->inline_targets && (f->target.start == f->target.end || lf_number(f->target.start, &target) != f->target.end || isinf(target)))
        return fail(s, LF_BAD_TARGET, f->target);
    if (piece->given_targets || parser->inline_targets) seed = lf_mix(seed, lf_load8(&target));
    if (parser->total_matters) seed = lf_mix(seed, lf_load8(&total));
    hash ^= seed;
    slot same = *find_slot(s->row_slots, s->row_mask, hash);
    int64_t row = row_in(s, same);
    if (!same) {
        lf_fault fault = add_row(s, f, text_hash, seed, &row);
        if (fault) return fault;
        *find_slot(s->row_slots, s->row_mask, hash) = slot_for(s, hash, row);
        if (row == s->rows) {
            double *values = piece->dense + s->rows++ * parser->width;
            if (given) memcpy(values + parser->given_column, given, (size_t)parser->given_width * sizeof *values);
            if (parser->total_column >= 0) values[parser->total_column] = total;
            piece->targets[row] = target, s->notes[row].total = total;
        }
    }
    piece->row_of[s->lines++] = row;
    /* Totals are printed with few digits, and may be summed in another order. */
    piece->tally.disagreements += fabs(total - s->notes[row].total) > 1e-4 * fabs(total) + 1e-6;
    return LF_FINE;
}

/* Finds the end of the line at p, and where each of its fields ends. Returns how many, or -1. */
static int64_t find_fields(lf_buffer *bars, const uint8_t *p, const uint8_t *limit) {
    int64_t count = 0;
    for (const uint8_t *free_from = p; p < limit; p += 64) {
        const uint8_t **ends = lf_reserve(bars, (size_t)(count + 64) * sizeof *ends);
        if (!ends) return -1;
        uint64_t marks = 0;
        for (int i = 0; i < 64; i += 16)
            marks |= (uint64_t)lf_mask16((lf_load16(p + i) == '|') | (lf_load16(p + i) == '\n')) << i;
        for (; marks; marks &= marks - 1) {
            const uint8_t *mark = p + (uint32_t)__builtin_ctzll(marks);
            if (*mark == '\n') return ends[count] = mark, count + 1;
            if (LF_UNLIKELY(mark < free_from || !lf_is_separator(mark))) continue;
            ends[count++] = mark, free_from = mark + 3;
            marks &= marks - 1, marks &= marks - 1; /* those of its bars that this block has */
        }
    }
    return 0;
}

LF_INLINE lf_span field_at(const uint8_t **ends, int64_t count, int64_t k) {
    const uint8_t *end = ends[count - 1];
    return k < count ? lf_trim(ends[k - 1] + 3, ends[k]) : (lf_span){end, end};
}

/* Notes where the line that was added last lies, and whether it lacks its total. */
LF_INLINE void note_line(state *s, lf_span line, const uint8_t *features_end, lf_span total, int no_total) {
    lf_piece *piece = s->piece;
    const uint8_t *data = piece->data;
    if (no_total && !piece->tally.no_total++) piece->tally.first_without_total = line.start - data;
    if (!piece->spans) return;
    /* An empty last field lies among the blanks after the line's end. */
    if (features_end > line.end) features_end = line.end;
    if (total.end > line.end) total = (lf_span){line.end, line.end};
    piece->spans[s->lines - 1] = (lf_line_spans){line.start - data, features_end - data, total.start - data, total.end - data, line.end - data};
}

/* Adds a line whose text takes up `extra` more fields than usual. */
static lf_fault add_divided(state *s, const uint8_t *start, const uint8_t **ends, int64_t count, int64_t extra) {
    lf_layout layout = s->parser->layout;
    if (layout.features + extra >= count) return fail(s, LF_TOO_FEW_FIELDS, (lf_span){start, ends[count - 1]});
    fields f = {
        lf_trim(ends[0] + 3, ends[1 + extra]),
        field_at(ends, count, layout.features + extra),
        field_at(ends, count, layout.total < 0 ? count : layout.total + extra),
        {start, start},
        0,
    };
    f.failed = f.features.start == f.features.end && LF_IS(f.total, "0.000"); /* as Joshua writes it */
    int no_total = layout.total >= 0 && f.total.start == f.total.end;
    if (extra && (no_total || f.features.start == f.features.end)) return LF_TOO_FEW_FIELDS;
    const uint8_t *features_end = f.features.end;
    if (layout.extras && !(f.features = lf_with_appended(f.features, field_at(ends, count, layout.extras + extra), &s->parser->scratch)).start)
        return LF_NO_MEMORY;
    lf_fault fault = add_line(s, &f);
    if (fault || !(no_total || s->piece->spans)) return fault;
    /* A lone score serves as the total, but a new total goes after it. */
    if (f.total.start == f.total.end || layout.total == layout.features) f.total = (lf_span){features_end, features_end};
    note_line(s, lf_line_content(start, ends[count - 1]), features_end, f.total, no_total);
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

static lf_fault add_bars(state *s, const uint8_t *p, const uint8_t *limit, int64_t last_line) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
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
    return LF_FINE;
}

static lf_fault add_records(state *s, const uint8_t *p, const uint8_t *limit, int64_t last_line) {
    lf_reader reader = {.layout = s->parser->layout, .p = p, .limit = limit, .scratch = &s->parser->scratch};
    for (lf_record r;;) {
        lf_fault fault = lf_next_record(&reader, &r);
        if (!fault && !r.line.start) return LF_FINE;
        s->piece->trouble_at = reader.line.start - s->piece->data;
        if (fault) return fail(s, fault, reader.token);
        if (s->lines == last_line) return LF_FILE_CHANGED;
        if ((fault = add_line(s, &(fields){r.text, r.features, r.total, r.target, 0}))) return fault;
        note_line(s, r.line, r.written_total.end, r.written_total, reader.layout.total >= 0 && r.total.start == r.total.end);
    }
}

static lf_fault parse_list(state *s, int64_t list) {
    lf_parser *parser = s->parser;
    lf_piece *piece = s->piece;
    int64_t last_line = s->lines + piece->list_lines[list], size = lf_table_size(2 * piece->list_lines[list]);
    s->text_slots = lf_zeroed(&parser->text_slots, (size_t)size * sizeof(slot));
    s->row_slots = lf_zeroed(&parser->row_slots, (size_t)(2 * size) * sizeof(slot));
    s->notes = lf_reserve(&parser->notes, (size_t)last_line * sizeof *s->notes);
    if (!s->text_slots || !s->row_slots || !s->notes || piece->list_lines[list] >= PLACE_MASK) return LF_NO_MEMORY;
    s->text_mask = (uint64_t)size - 1, s->row_mask = 2 * (uint64_t)size - 1;
    s->first_row = s->rows;
    const uint8_t *p = piece->data + piece->list_starts[list], *limit = piece->data + piece->list_starts[list + 1];
    if (p < limit && limit[-1] != '\n') return LF_FILE_CHANGED;
    lf_fault fault = parser->layout.style == LF_BARS ? add_bars(s, p, limit, last_line) : add_records(s, p, limit, last_line);
    if (fault) return fault;
    piece->bounds[list + 1] = s->rows, piece->text_bounds[list + 1] = s->texts;
    return s->lines == last_line ? LF_FINE : LF_FILE_CHANGED;
}

lf_fault lf_parse(lf_parser *parser, lf_piece *piece) {
    state s = {.parser = parser, .piece = piece};
    lf_fault fault = LF_FINE;
    piece->bounds[0] = piece->text_bounds[0] = piece->text_offsets[0] = piece->indptr[0] = 0;
    for (int64_t list = 0; list < piece->lists && !fault; list++) fault = parse_list(&s, list);
    parser->values.entries = piece->indptr[s.rows];
    if (fault != piece->trouble.fault) piece->trouble = (lf_trouble){.fault = fault};
    return fault;
}

void lf_parser_free(lf_parser *parser) {
    free(parser->bars.data), free(parser->text_slots.data), free(parser->row_slots.data), free(parser->notes.data);
    free(parser->scratch.data), lf_values_free(&parser->values);
}
