#include "records.h"

#include <stdio.h>

#include "number.h"

enum { SPARE = 96 }; /* what a record's parts may need beyond twice the length of their line */

LF_INLINE int is_empty(lf_span span) { return span.start == span.end; }

LF_INLINE uint8_t *put(uint8_t *out, lf_span span) {
    if (!is_empty(span)) memcpy(out, span.start, (size_t)(span.end - span.start));
    return out + (span.end - span.start);
}

/* Ends a part that was written from `start` to *out, so that a number in it has an end too. */
LF_INLINE lf_span closed(const uint8_t *start, uint8_t **out) {
    **out = '\n';
    return lf_trim(start, (*out)++);
}

/* Takes the first word, and the blanks after it, off a span that starts with it. */
LF_INLINE lf_span take_word(lf_span *rest) {
    lf_span word = {rest->start, rest->start};
    while (word.end < rest->end && !lf_is_blank(*word.end)) word.end++;
    *rest = lf_trim(word.end, rest->end);
    return word;
}

LF_INLINE const uint8_t *first_separator(lf_span span) {
    for (const uint8_t *p = span.start; (p = memchr(p, '|', (size_t)(span.end - p))); p++)
        if (span.end - p >= 3 && lf_is_separator(p)) return p;
    return NULL;
}

/* The span without its last "|||" field. */
LF_INLINE lf_span without_last_field(lf_span span) {
    for (const uint8_t *p = span.end; p - span.start >= 3; p--)
        if (lf_is_separator(p - 3)) return lf_trim(span.start, p - 3);
    return span;
}

static lf_fault fail(lf_reader *reader, lf_fault fault, lf_span token) { return reader->token = token, fault; }

/* Moves on by a line, and gives it without its line feed and byte-order mark. */
LF_INLINE lf_span take_line(lf_reader *reader) {
    const uint8_t *start = reader->p, *end = memchr(start, '\n', (size_t)(reader->limit - start));
    reader->p = end + 1;
    return (lf_span){lf_after_bom(start, end), end};
}

/* N lines per source. */

static lf_fault text_and_score(lf_reader *reader, lf_record *record) {
    const uint8_t *tab = record->line.end;
    while (tab > reader->line.start && tab[-1] != '\t') tab--;
    if (tab == reader->line.start) return fail(reader, LF_WRONG_SHAPE, record->line);
    record->text = lf_trim(reader->line.start, tab);
    record->features = record->total = record->written_total = lf_trim(tab, record->line.end);
    record->line.start = reader->line.start; /* the tab of an empty text is no mere blank */
    return LF_FINE;
}

static lf_fault score_and_text(lf_reader *reader, lf_record *record) {
    const uint8_t *bar = first_separator(record->line);
    if (!bar || bar == record->line.start) return fail(reader, LF_WRONG_SHAPE, record->line);
    record->text = lf_trim(bar + 3, record->line.end);
    if (reader->layout.style == LF_SCORE_TEXT)
        record->features = record->total = record->written_total = lf_trim(record->line.start, bar);
    return LF_FINE;
}

/* CTranslate2's scoring mode ends every text in the word "</s>". */
LF_INLINE lf_span without_end_token(lf_span text) {
    int64_t length = text.end - text.start;
    if (length < 4 || memcmp(text.end - 4, "</s>", 4) || (length > 4 && text.end[-5] != ' ')) return text;
    return lf_trim(text.start, text.end - 4);
}

/* fairseq. */

LF_INLINE uint8_t fairseq_letter(lf_style style) { return style == LF_FAIRSEQ_D ? 'D' : 'H'; }

/* Takes "H-17" off a line that starts with this letter, and returns the number; otherwise nothing. */
LF_INLINE lf_span take_tag(lf_span *line, uint8_t letter) {
    lf_span none = {line->start, line->start}, rest = *line;
    if (line->end - line->start < 3 || line->start[0] != letter || line->start[1] != '-') return none;
    lf_span id = take_word(&rest);
    id.start += 2;
    for (const uint8_t *p = id.start; p < id.end; p++)
        if (!lf_is_digit(*p)) return none;
    return *line = rest, id;
}

/* Writes the sum and the count of the token scores that come before the next hypothesis. */
static lf_fault token_scores(lf_reader *reader, uint8_t **out) {
    for (lf_reader ahead = *reader; ahead.p < ahead.limit;) {
        lf_span line = take_line(&ahead), rest = lf_trim(line.start, line.end);
        if (!is_empty(take_tag(&rest, fairseq_letter(reader->layout.style)))) break;
        if (is_empty(take_tag(&rest, 'P'))) continue;
        double sum = 0, value;
        long long count = 0;
        for (; !is_empty(rest); count++, sum += value) {
            const uint8_t *after = lf_number(rest.start, &value);
            if (!after) return reader->line = line, fail(reader, LF_NOT_A_NUMBER, take_word(&rest));
            rest = lf_trim(after, rest.end);
        }
        /* Whole numbers are written alike in every locale. */
        *out += fabs(sum) < 1e12 ? snprintf((char *)*out, SPARE - 8, " logprob= %llde-6 pieces= %lld", llround(sum * 1e6), count)
                                 : snprintf((char *)*out, SPARE - 8, " logprob= -inf pieces= %lld", count);
        break;
    }
    return LF_FINE;
}

static lf_fault fairseq(lf_reader *reader, lf_record *record, uint8_t *out) {
    record->text = record->line;
    take_tag(&record->text, fairseq_letter(reader->layout.style));
    record->total = record->written_total = take_word(&record->text);
    if (is_empty(record->total)) return fail(reader, LF_WRONG_SHAPE, record->line);
    const uint8_t *start = out;
    out = put(out, record->total);
    lf_fault fault = reader->layout.extras ? token_scores(reader, &out) : LF_FINE;
    record->features = closed(start, &out);
    return fault;
}

/* SVMlight. */

/* Takes the label and the query off a line, and returns the query's id. */
LF_INLINE lf_span take_query(lf_span *line, lf_span *label) {
    *label = take_word(line);
    lf_span id = take_word(line);
    id.start = id.end - id.start > 4 && !memcmp(id.start, "qid:", 4) ? id.start + 4 : id.end;
    return id;
}

static void svmlight(lf_style style, lf_record *record, uint8_t *out) {
    lf_span rest = record->line;
    const uint8_t *comment = memchr(rest.start, '#', (size_t)(rest.end - rest.start)), *start = out;
    if (comment) record->text = lf_trim(comment + 1, rest.end), rest = lf_trim(rest.start, comment);
    record->written_total = (lf_span){rest.end, rest.end};
    if (style == LF_LIGHTGBM) record->target = take_word(&rest);
    else take_query(&rest, &record->target);
    int64_t length = rest.end - rest.start;
    for (int64_t i = 0; i < length; i++) out[i] = rest.start[i] == ':' ? '=' : rest.start[i];
    out += length;
    record->features = closed(start, &out);
}

/* JSON. */

LF_INLINE lf_span unless_null(lf_span value) { return LF_IS(value, "null") ? (lf_span){value.start, value.start} : value; }

static lf_fault put_text(lf_reader *reader, lf_span value, lf_span *text, uint8_t **out) {
    const uint8_t *start = *out;
    if (!(*out = lf_json_text(value, *out))) return fail(reader, LF_BAD_STRING, value);
    *text = (lf_span){start, *out};
    return LF_FINE;
}

LF_INLINE lf_span put_part(lf_span value, uint8_t **out) {
    const uint8_t *start = *out;
    *out = put(*out, value);
    return closed(start, out);
}

/* A truth value as 1 or 0, and null, which is a missing value, as minus infinity. */
LF_INLINE lf_span as_number(lf_span value) {
    static const uint8_t SPELLINGS[] = "10-inf";
    if (LF_IS(value, "true")) return (lf_span){SPELLINGS, SPELLINGS + 1};
    if (LF_IS(value, "false")) return (lf_span){SPELLINGS + 1, SPELLINGS + 2};
    return LF_IS(value, "null") ? (lf_span){SPELLINGS + 2, SPELLINGS + 6} : value;
}

/* Finds a line's members by key; an absent one is empty. Those that no one reads are checked here. */
static lf_fault find_members(lf_span line, lf_span found[LF_KEY_OTHER]) {
    lf_json members = lf_json_open(line, '{');
    for (lf_key k = 0; k < LF_KEY_OTHER; k++) found[k] = (lf_span){line.end - 1, line.end - 1};
    for (lf_span key, value; lf_json_next(&members, &key, &value);) {
        lf_key k = lf_json_key(key);
        if (k > LF_KEY_TARGET && !(lf_json_is_valid(key) && lf_json_is_valid(value))) return LF_BAD_JSON;
        if (k != LF_KEY_OTHER && !is_empty(found[k])) return LF_KEY_TWICE;
        if (k != LF_KEY_OTHER) found[k] = value;
    }
    return members.broken ? LF_BAD_JSON : LF_FINE;
}

/* Writes a number or an array of them. */
static lf_fault put_numbers(lf_reader *reader, lf_span value, uint8_t **out) {
    lf_json array = lf_json_open(value, '[');
    lf_span item = value;
    if (!array.broken && !lf_json_next(&array, NULL, &item)) return fail(reader, LF_NOT_A_NUMBER, value);
    do {
        if (*item.start == '"' || (*item.start | 32) == '{') return fail(reader, LF_NOT_A_NUMBER, item);
        if (memchr(item.start, '=', (size_t)(item.end - item.start)) || item.end[-1] == ':') return fail(reader, LF_NOT_A_NUMBER, item);
        *out = put(*out, as_number(item));
        *(*out)++ = ' ';
    } while (lf_json_next(&array, NULL, &item));
    return array.broken && *value.start == '[' ? fail(reader, LF_BAD_JSON, value) : LF_FINE;
}

/* Writes an object's members as "name= 1 2" or, if they are `sparse`, as "name=1". */
static lf_fault put_features(lf_reader *reader, lf_span object, int sparse, uint8_t **out) {
    if (is_empty(object)) return LF_FINE;
    lf_json members = lf_json_open(object, '{');
    lf_fault fault;
    for (lf_span key, value, name; lf_json_next(&members, &key, &value);) {
        uint8_t *p = *out;
        if ((fault = put_text(reader, key, &name, out))) return fault;
        if (is_empty(name)) return fail(reader, LF_WRONG_SHAPE, object);
        for (; p < *out; p++) *p = *p <= ' ' || *p == '|' ? '_' : *p;
        *(*out)++ = '=';
        if (!sparse) *(*out)++ = ' ';
        if ((fault = put_numbers(reader, value, out))) return fault;
    }
    return members.broken ? fail(reader, *object.start == '{' ? LF_BAD_JSON : LF_WRONG_SHAPE, object) : LF_FINE;
}

static lf_fault json_line(lf_reader *reader, lf_record *record, uint8_t *out) {
    lf_span found[LF_KEY_OTHER];
    lf_fault fault = find_members(record->line, found);
    if (fault) return fail(reader, fault, record->line);
    if (is_empty(found[LF_KEY_TEXT])) return fail(reader, LF_WRONG_SHAPE, record->line);
    if ((fault = put_text(reader, found[LF_KEY_TEXT], &record->text, &out))) return fault;
    lf_span dense = unless_null(found[LF_KEY_FEATURES]), sparse = unless_null(found[LF_KEY_SPARSE]);
    record->written_total = found[LF_KEY_SCORE];
    record->total = put_part(reader->layout.total < 0 ? unless_null(found[LF_KEY_SCORE]) : as_number(found[LF_KEY_SCORE]), &out);
    record->target = put_part(as_number(unless_null(found[LF_KEY_TARGET])), &out);
    const uint8_t *start = out;
    if (!reader->layout.extras) out = put(out, record->total), *out++ = ' ';
    if ((fault = put_features(reader, dense, 0, &out)) || (fault = put_features(reader, sparse, 1, &out))) return fault;
    record->features = closed(start, &out);
    return LF_FINE;
}

typedef struct { lf_span id, text, score, texts, scores; } sockeye_members;

/* Finds the members that matter, and counts the hypotheses. */
static lf_fault sockeye_line(lf_span line, sockeye_members *found, int64_t *count) {
    lf_span members[LF_KEY_OTHER], value;
    lf_fault fault = find_members(line, members);
    if (fault) return fault;
    *found = (sockeye_members){members[LF_KEY_SENTENCE_ID], members[LF_KEY_TRANSLATION], members[LF_KEY_SCORE],
                               members[LF_KEY_TRANSLATIONS], members[LF_KEY_SCORES]};
    *count = 1;
    if (is_empty(found->texts)) return is_empty(found->text) || is_empty(found->score) ? LF_WRONG_SHAPE : LF_FINE;
    lf_json texts = lf_json_open(found->texts, '['), scores = lf_json_open(found->scores, '[');
    int64_t scored = 0;
    for (*count = 0; lf_json_next(&texts, NULL, &value);) ++*count;
    while (lf_json_next(&scores, NULL, &value)) scored++;
    return texts.broken || scores.broken || !scored || scored != *count ? LF_WRONG_SHAPE : LF_FINE;
}

/* A score is a number, or an array with one for each target factor, of which the words' is first. */
static lf_fault sockeye_record(lf_reader *reader, lf_record *record, lf_span text, lf_span score, uint8_t *out) {
    lf_json factors = lf_json_open(score, '[');
    lf_json_next(&factors, NULL, &score);
    reader->left--;
    lf_fault fault = put_text(reader, text, &record->text, &out);
    if (fault) return fault;
    record->written_total = score;
    record->features = record->total = put_part(score, &out);
    return LF_FINE;
}

static lf_fault sockeye(lf_reader *reader, lf_record *record, uint8_t *out) {
    sockeye_members found;
    if (!reader->left) {
        lf_fault fault = sockeye_line(record->line, &found, &reader->left);
        if (fault) return fail(reader, fault, record->line);
        if (is_empty(found.texts)) return sockeye_record(reader, record, found.text, found.score, out);
        reader->texts = lf_json_open(found.texts, '['), reader->scores = lf_json_open(found.scores, '[');
    }
    lf_json_next(&reader->texts, NULL, &found.text), lf_json_next(&reader->scores, NULL, &found.score);
    return sockeye_record(reader, record, found.text, found.score, out);
}

/* An id is a string or a number, and the number 7.0 is 7. */
static lf_fault json_id(lf_span value, lf_buffer *scratch, lf_span *id) {
    *id = unless_null(value);
    if (is_empty(*id) || (*id->start | 32) == '{') return LF_WRONG_SHAPE;
    if (*id->start != '"') {
        const uint8_t *last = id->end - 1;
        while (last > id->start && *last == '0') last--;
        if (*last == '.') id->end = last;
        return lf_json_is_valid(value) ? LF_FINE : LF_BAD_JSON;
    }
    uint8_t *out = lf_reserve(scratch, (size_t)(value.end - value.start));
    if (!out) return LF_NO_MEMORY;
    *id = (lf_span){out, lf_json_text(value, out)};
    return id->end ? LF_FINE : LF_WRONG_SHAPE;
}

/* Every style. */

LF_INLINE int holds_hypotheses(lf_style style, lf_span content) {
    if (style == LF_FAIRSEQ_H || style == LF_FAIRSEQ_D) return !is_empty(take_tag(&content, fairseq_letter(style)));
    int has_comments = style == LF_SVMLIGHT || style == LF_LIGHTGBM;
    return style == LF_PLAIN || (!is_empty(content) && !(has_comments && *content.start == '#'));
}

lf_fault lf_identify(lf_style style, lf_span line, lf_buffer *scratch, lf_span *id, int64_t *count) {
    line = lf_line_content(line.start, line.end);
    if (!(*count = holds_hypotheses(style, line)) || lf_is_counted(style)) return LF_FINE;
    if (style == LF_JSON) {
        lf_json members = lf_json_open(line, '{');
        for (lf_span key, value; lf_json_next(&members, &key, &value);)
            if (lf_json_key(key) == LF_KEY_ID) return json_id(value, scratch, id);
        return members.broken ? LF_BAD_JSON : LF_WRONG_SHAPE;
    }
    if (style == LF_SOCKEYE) {
        sockeye_members found;
        lf_fault fault = sockeye_line(line, &found, count);
        return fault ? fault : json_id(found.id, scratch, id);
    }
    if (style == LF_BARS || style == LF_ID_TEXT) {
        const uint8_t *bar = first_separator(line);
        *id = lf_trim(line.start, bar ? bar : line.start);
    } else {
        lf_span label;
        *id = style == LF_SVMLIGHT ? take_query(&line, &label) : take_tag(&line, fairseq_letter(style));
    }
    return is_empty(*id) ? LF_WRONG_SHAPE : LF_FINE;
}

lf_fault lf_next_record(lf_reader *reader, lf_record *record) {
    lf_style style = (lf_style)reader->layout.style;
    lf_span content = lf_trim(reader->line.start, reader->line.end);
    for (int found = reader->left > 0; !found; found = holds_hypotheses(style, content)) {
        if (reader->p == reader->limit) return record->line.start = NULL, LF_FINE;
        reader->line = take_line(reader);
        content = lf_trim(reader->line.start, reader->line.end);
    }
    lf_span none = {content.end, content.end};
    *record = (lf_record){none, none, none, none, content, none};
    uint8_t *out = lf_reserve(reader->scratch, 2 * (size_t)(content.end - content.start) + SPARE);
    if (!out) return LF_NO_MEMORY;
    lf_fault fault = LF_FINE;
    switch (style) {
    case LF_FAIRSEQ_H:
    case LF_FAIRSEQ_D: return fairseq(reader, record, out);
    case LF_LIGHTGBM:
    case LF_SVMLIGHT: return svmlight(style, record, out), LF_FINE;
    case LF_JSON: return json_line(reader, record, out);
    case LF_SOCKEYE: return sockeye(reader, record, out);
    case LF_PLAIN: record->text = content; break;
    case LF_KALDI: record->text = content, take_word(&record->text); break;
    case LF_TEXT_SCORE: fault = text_and_score(reader, record); break;
    default: fault = score_and_text(reader, record);
    }
    if (reader->layout.extras) record->text = without_last_field(record->text);
    if (style == LF_SCORE_TEXT) record->text = without_end_token(record->text);
    return fault;
}

static lf_fault collect_text(lf_reader *reader, lf_span value, lf_collected *out) {
    int64_t *offsets = lf_reserve(&out->offsets, (size_t)(out->count + 2) * sizeof *offsets);
    if (!offsets || !lf_reserve(&out->data, (size_t)(offsets[out->count] + (value.end - value.start)))) return LF_NO_MEMORY;
    uint8_t *start = (uint8_t *)out->data.data + offsets[out->count], *end = lf_json_text(value, start);
    if (!end) return fail(reader, LF_BAD_STRING, value);
    offsets[++out->count] = end - (uint8_t *)out->data.data;
    lf_fault fault = lf_check_text((lf_span){start, end}, 1);
    return fault ? fail(reader, fault, value) : LF_FINE;
}

lf_fault lf_collect(lf_reader *reader, lf_key wanted, lf_collected *out) {
    if (!out->count && !lf_zeroed(&out->offsets, sizeof(int64_t))) return LF_NO_MEMORY;
    lf_span held = {NULL, NULL}, key, value;
    while (reader->p < reader->limit) {
        reader->line = take_line(reader);
        lf_json members = lf_json_open(lf_trim(reader->line.start, reader->line.end), '{');
        while (lf_json_next(&members, &key, &value)) {
            if (lf_json_key(key) != wanted || LF_IS(value, "null") || LF_IS(value, "[]")) continue;
            if (held.start && !lf_equal(held, value)) return fail(reader, LF_DISAGREES, key);
            if (held.start) break;
            held = value;
            lf_json array = lf_json_open(held, '[');
            lf_fault fault = array.broken ? collect_text(reader, held, out) : LF_FINE;
            while (!fault && lf_json_next(&array, NULL, &value))
                if (!LF_IS(value, "null")) fault = collect_text(reader, value, out);
            if (fault) return fault;
            if (array.broken && *held.start == '[') return fail(reader, LF_BAD_JSON, held);
        }
    }
    return LF_FINE;
}

lf_span lf_with_appended(lf_span features, lf_span alignment, lf_buffer *scratch) {
    for (lf_span rest = alignment; !is_empty(rest); alignment = rest) {
        lf_span word = take_word(&rest);
        if (word.end[-1] == '=' && !LF_IS(word, "WordScores=")) break;
    }
    uint8_t *start = lf_reserve(scratch, (size_t)(features.end - features.start + (alignment.end - alignment.start)) + 2), *out;
    if (!start) return (lf_span){NULL, NULL};
    *(out = put(start, features)) = ' ';
    out = put(out + 1, alignment);
    return closed(start, &out);
}
