/* The indexer, the parser, every style of line, the number readers and the cleaning of texts.
   The input is three bytes of options, then a file. */
#define _XOPEN_SOURCE 700
#include <unistd.h>

#include "harness.h"
#include "index.h"
#include "number.h"
#include "parse.h"
#include "records.h"

static const struct { const char *label; int64_t width; } GROUPS[] = {
    {"", 1}, {"lm", 1}, {"tm", 2}, {"F0", 1}, {"Score", 1}, {"Score", 1}, {"logprob", 1}, {"1", 1},
};
enum { GROUP_COUNT = sizeof GROUPS / sizeof *GROUPS, WIDTH = GROUP_COUNT + 1 };

static uint8_t *padded(const void *data, int64_t size, uint8_t end) {
    uint8_t *copy = memcpy(block(size + 1 + LF_SLACK, 1), data, (size_t)size);
    copy[size] = end;
    return copy;
}

/* Wherever a number is read, the C library must read the same. */
static void numbers(const uint8_t *data, int64_t size) {
    const uint8_t *text = padded(data, size, 0), *lines = padded(data, size, '\n');
    int64_t count = 1;
    for (int64_t i = 0; i < size; i++) {
        double value;
        lf_labelled found;
        count += text[i] == '\n';
        if (i && !lf_ends_number(text[i - 1])) continue;
        const uint8_t *end = lf_number(text + i, &value);
        char *their_end;
        double theirs = end ? strtod((const char *)text + i, &their_end) : 0;
        CHECK(!end || ((const uint8_t *)their_end == end && !isnan(value)));
        CHECK(!end || fabs(theirs) < 1e-300 || fabs(theirs) > 1e308 || fabs(value - theirs) <= 1e-15 * fabs(theirs));
        if (!lf_is_blank(text[i])) end = lf_survey_group(text + i, text + size, &found), CHECK(!end || end > text + i);
    }
    lf_number_lines(lines, count, block(count, sizeof(double)));
}

/* The table of well-formed sequences in chapter 3 of the Unicode standard, byte by byte. */
static const uint8_t *first_ill_formed(const uint8_t *p, const uint8_t *end) {
    for (int n; p < end; p += n) {
        n = *p < 0x80 ? 1 : *p < 0xC2 ? 0 : *p < 0xE0 ? 2 : *p < 0xF0 ? 3 : *p < 0xF5 ? 4 : 0;
        if (!n || n > end - p) return p;
        int low = *p == 0xE0 ? 0xA0 : *p == 0xF0 ? 0x90 : 0x80, high = *p == 0xED ? 0x9F : *p == 0xF4 ? 0x8F : 0xBF;
        for (int i = 1; i < n; i++, low = 0x80, high = 0xBF)
            if (p[i] < low || p[i] > high) return p;
    }
    return NULL;
}

/* A text may be followed by what would complete its last character. */
static void unicode(const uint8_t *data, int64_t size) {
    const uint8_t *text = padded(data, size, 0x80), *end = text + size;
    for (const uint8_t *p = text; p < end; p += 7) {
        const uint8_t *stop = end - p > 41 ? p + 41 : end;
        CHECK(lf_invalid_utf8(p, stop) == first_ill_formed(p, stop));
    }
}

static void describe_groups(lf_values *values, lf_names *labels, int required, int64_t from, int64_t count) {
    lf_group *groups = values->groups = block(GROUP_COUNT, sizeof *groups);
    int64_t *first = block(GROUP_COUNT, sizeof *first), column = 0;
    for (int64_t g = 0; g < count; column += groups[g++].width) {
        int64_t length = (int64_t)strlen(GROUPS[from + g].label), known = labels->count;
        int64_t label = lf_names_add(labels, padded(GROUPS[from + g].label, length, 0), length);
        groups[g] = (lf_group){column, GROUPS[from + g].width, required == g, label, -1, '=', 0, 0};
        if (label == known) first[label] = g;
        else groups[first[label]].twin = g;
    }
    values->group_count = count, values->labels = labels, values->first_group = first;
}

static void check_piece(const lf_parser *parser, const lf_piece *piece, int64_t lines, int64_t size) {
    int64_t rows = piece->bounds[piece->lists], texts = piece->text_bounds[piece->lists];
    CHECK(texts <= rows && rows <= lines && piece->indptr[rows] == parser->values.entries);
    for (int64_t k = 0; k < texts; k++)
        CHECK(!lf_invalid_utf8(piece->text + piece->text_offsets[k], piece->text + piece->text_offsets[k + 1]));
    for (int64_t k = 0; k < rows * parser->width; k++) CHECK(!isnan(piece->dense[k]));
    for (int64_t k = 0; k < rows; k++) CHECK(piece->text_of[k] >= 0 && piece->text_of[k] < texts);
    for (int64_t k = 0; k < lines; k++) {
        lf_line_spans m = piece->spans[k];
        CHECK(piece->row_of[k] >= 0 && piece->row_of[k] < rows);
        CHECK(0 <= m.start && m.start <= m.total_start && m.total_start <= m.total_end && m.total_end <= m.end && m.end < size);
        CHECK(m.start <= m.features_end && m.features_end <= m.end);
    }
}

/* Each run is parsed as a list. The parser must find as many hypotheses as the indexer did.
   Returns a hash of the values, or of the fault. */
static uint64_t parse(lf_piece piece, int64_t lines, const uint8_t *options, int64_t unusual) {
    static const int64_t FIELDS[][3] = {{4, 2, 3}, {3, 2, -1}, {3, 2, 2}, {4, 3, 2}, {5, 3, 4}, {6, 4, 5}, {6, 2, 3}};
    const int64_t *fields = FIELDS[(options[1] & 7) % 7], size = piece.list_starts[piece.lists], lists = piece.lists;
    lf_names labels = {0}, sparse = {0};
    lf_parser parser = {
        .layout = {fields[0], fields[1], fields[2], (options[0] & 15) % (LF_SOCKEYE + 1), options[0] >> 4 & 1},
        .cleaning = options[1] >> 3, .total_matters = options[0] >> 5 & 1, .inline_targets = options[0] >> 6 & 1,
        .width = WIDTH + 1, .total_column = WIDTH, .given_column = WIDTH,
        .values = {.sparse_names = &sparse, .underscores_vary = !(options[0] >> 7), .unusual = unusual},
    };
    static const int64_t CHOSEN[][2] = {{0, GROUP_COUNT}, {1, 2}, {0, 3}, {2, 4}};
    const int64_t *chosen = CHOSEN[options[2] >> 4 & 3];
    describe_groups(&parser.values, &labels, options[2] & 15, chosen[0], chosen[1]);
    piece.bounds = block(lists + 1, 8), piece.text_bounds = block(lists + 1, 8), piece.text = block(size + LF_SLACK, 1);
    piece.text_offsets = block(lines + 1, 8), piece.indptr = block(lines + 1, 8), piece.text_of = block(lines, 8);
    piece.dense = block(lines * parser.width, 8), piece.targets = block(lines, 8), piece.row_of = block(lines, 8);
    piece.spans = block(lines, sizeof *piece.spans);
    lf_fault fault = lf_parse(&parser, &piece);
    CHECK(fault != LF_FILE_CHANGED && fault != LF_NO_MEMORY && 0 <= piece.trouble_at && piece.trouble_at < size);
    if (!fault) check_piece(&parser, &piece, lines, size);
    for (int k = 0; k < 2; k++) {
        lf_span shown = k ? piece.trouble.label : piece.trouble.token;
        if (shown.start) CHECK(shown.start <= shown.end), padded(shown.start, shown.end - shown.start, 0);
    }
    uint64_t outcome = lf_mix(lf_mix(fault, (uint64_t)piece.trouble_at), (uint64_t)parser.values.entries);
    if (fault) outcome += (uint64_t)(piece.trouble.found + 7 * (piece.trouble.label.end - piece.trouble.label.start));
    for (int64_t k = 0; !fault && k < piece.bounds[lists] * parser.width; k++) outcome = lf_mix(outcome, lf_load8(piece.dense + k));
    lf_parser_free(&parser), lf_names_free(&labels), lf_names_free(&sparse);
    return outcome;
}

static void collect(lf_piece piece) {
    lf_collected found = {0};
    for (int64_t i = 0; i < piece.lists; i++) {
        lf_reader reader = {.p = piece.data + piece.list_starts[i], .limit = piece.data + piece.list_starts[i + 1]};
        if (lf_collect(&reader, LF_KEY_REFERENCES, &found)) break;
    }
    free(found.data.data), free(found.offsets.data);
}

/* The hypotheses in a range of the file, or -1. */
static int64_t scan(int file, int64_t first, int64_t last, const uint8_t *options, lf_index *index) {
    lf_names ids = {0};
    *index = (lf_index){.style = (options[0] & 15) % (LF_SOCKEYE + 1), .per_source = 1 + (options[2] >> 6)};
    lf_fault fault = lf_scan(file, first, last, &ids, index);
    CHECK(fault != LF_FILE_CHANGED && fault != LF_READ_FAILED);
    lf_names_free(&ids);
    int64_t rows = 0;
    for (int64_t i = 0; i < index->count; i++) rows += ((lf_run *)index->runs.data)[i].rows;
    return fault ? -1 : rows;
}

static void read_file(int file, int64_t size, int64_t end, const uint8_t *options) {
    lf_index whole, front, back;
    int64_t lines = scan(file, 0, size, options, &whole), cut = 1 + (options[2] * 31 + options[1]) % size;
    int64_t before = scan(file, 0, cut, options, &front), after = scan(file, cut, size, options, &back);
    CHECK(lines == (before < 0 || after < 0 ? -1 : before + after));
    if (lines > 0) {
        const lf_run *runs = whole.runs.data;
        int64_t n = whole.count, *files = block(n, 8), *offsets = block(n, 8), *sizes = block(n, 8);
        int64_t *starts = block(n + 1, 8), *rows = block(n, 8);
        starts[0] = 0;
        for (int64_t i = 0; i < n; i++) {
            files[i] = file, offsets[i] = runs[i].offset, rows[i] = runs[i].rows;
            sizes[i] = (i + 1 < n ? runs[i + 1].offset : end) - offsets[i], starts[i + 1] = starts[i] + sizes[i];
        }
        lf_buffer window = {0}, scratch = {0};
        for (int64_t i = 0; i < n; i++) {
            lf_extent cut = {offsets[i], sizes[i], rows[i]};
            CHECK(!lf_cut_run(file, (lf_style)whole.style, &cut, options[1] & 3, &window, &scratch));
            CHECK(cut.offset >= offsets[i] && cut.offset + cut.size <= offsets[i] + sizes[i] && 0 < cut.rows && cut.rows <= rows[i]);
        }
        free(window.data), free(scratch.data);
        uint8_t *data = block(starts[n] + LF_SLACK, 1);
        CHECK(!lf_read_extents(n, files, offsets, sizes, data));
        lf_piece piece = {.data = data, .list_starts = starts, .list_lines = rows, .lists = n};
        /* After many unusual fields, the short cut for usual ones is no longer tried. */
        CHECK(parse(piece, lines, options, 0) == parse(piece, lines, options, INT32_MAX));
        if (whole.style == LF_JSON) collect(piece);
    }
    free(whole.runs.data), free(front.runs.data), free(back.runs.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *scratch;
    if (size < 4) return 0;
    if (!scratch) scratch = tmpfile();
    int64_t length = (int64_t)size - 3;
    CHECK(scratch && pwrite(fileno(scratch), data + 3, (size_t)length, 0) == length && !ftruncate(fileno(scratch), length));
    read_file(fileno(scratch), length, length + (data[size - 1] != '\n'), data);
    numbers(data + 3, length);
    unicode(data + 3, length);
    release();
    return 0;
}
