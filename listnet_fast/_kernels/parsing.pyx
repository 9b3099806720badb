# distutils: sources = src_c/index.c src_c/parse.c src_c/values.c src_c/clean.c src_c/records.c src_c/json.c
"""Indexing and parsing n-best files.

`scan` runs while a command is still importing NumPy, so only the other functions import that.
"""

from libc.errno cimport errno
from libc.string cimport memset

from .checked cimport *
from .names cimport Names, copy_of, lf_buffer, lf_names

import os


cdef extern from "lines.h" nogil:
    enum: LF_MAX_LINE, LF_MAX_TEXT, LF_MAX_WORDS

    ctypedef enum lf_style:
        LF_BARS, LF_ID_TEXT, LF_PLAIN, LF_TEXT_SCORE, LF_SCORE_TEXT, LF_FAIRSEQ_H, LF_FAIRSEQ_D
        LF_SVMLIGHT, LF_JSON, LF_SOCKEYE, LF_KALDI, LF_LIGHTGBM

    ctypedef struct lf_layout:
        int64_t fields, features, total, style, extras

    ctypedef struct lf_span:
        const uint8_t *start
        const uint8_t *end

    ctypedef enum lf_fault:
        LF_FINE, LF_NO_MEMORY, LF_READ_FAILED, LF_FILE_CHANGED, LF_LINE_TOO_LONG, LF_TEXT_TOO_LONG
        LF_TOO_MANY_NAMES, LF_WRONG_SHAPE, LF_TOO_FEW_FIELDS, LF_NOT_UTF8, LF_NOT_A_NUMBER, LF_BAD_TOTAL
        LF_WRONG_WIDTH, LF_MISSING_FEATURE, LF_EXTRA_FEATURE, LF_BAD_TARGET, LF_BAD_JSON, LF_BAD_STRING
        LF_DISAGREES, LF_KEY_TWICE

    bint lf_is_counted(lf_style style)
    lf_fault lf_check_text(lf_span text, int wide)

cdef extern from "records.h" nogil:
    ctypedef struct lf_record:
        lf_span text, features, total, target, line

    ctypedef struct lf_reader:
        lf_layout layout
        const uint8_t *p
        const uint8_t *limit
        lf_buffer *scratch
        lf_span line, token

    ctypedef struct lf_collected:
        lf_buffer data, offsets
        int64_t count

    lf_fault lf_next_record(lf_reader *reader, lf_record *record)
    ctypedef enum lf_key:
        LF_KEY_REFERENCES, LF_KEY_SOURCE

    lf_fault lf_collect(lf_reader *reader, lf_key key, lf_collected *out)

cdef extern from "index.h" nogil:
    ctypedef struct lf_run:
        pass

    ctypedef struct lf_index:
        lf_buffer runs
        int64_t style, per_source, before, count, lines, faulty_size
        char faulty[200]

    ctypedef struct lf_extent:
        int64_t offset, size, rows

    void free(void *p)
    lf_fault lf_cut_run(int64_t file, lf_style style, lf_extent *run, int64_t wanted, lf_buffer *window, lf_buffer *scratch)
    lf_fault lf_scan(int file, int64_t first, int64_t last, lf_names *ids, lf_index *index)
    lf_fault lf_read_extents(int64_t count, const int64_t *files, const int64_t *offsets, const int64_t *sizes, uint8_t *out)

cdef extern from "clean.h" nogil:
    enum: LF_SQUEEZE, LF_SEGMENTS, LF_BPE, LF_SENTENCEPIECE, LF_FACTORS

    int64_t lf_clean(lf_span text, int marks, uint8_t *out, int *wide)

cdef extern from "parse.h" nogil:
    ctypedef struct lf_group:
        pass

    ctypedef struct lf_line_spans:
        pass

    ctypedef struct lf_trouble:
        lf_fault fault
        lf_span label, token
        int64_t group, found, expected

    ctypedef struct lf_values:
        lf_group *groups
        int64_t group_count, entries
        const lf_names *labels
        const int64_t *first_group
        int underscores_vary
        lf_names *sparse_names
        lf_buffer indices, values

    ctypedef struct lf_labelled:
        lf_span label
        int64_t width, mark, glued

    ctypedef struct lf_tally:
        int64_t disagreements, no_total, first_without_total, empty

    ctypedef struct lf_parser:
        lf_layout layout
        int cleaning, total_matters, inline_targets
        int64_t width, total_column, given_column, given_width
        lf_values values

    ctypedef struct lf_piece:
        const uint8_t *data
        const int64_t *list_starts
        const int64_t *list_lines
        int64_t lists, trouble_at
        const double *given
        const double *given_targets
        int64_t *bounds
        int64_t *text_bounds
        uint8_t *text
        int64_t *text_offsets
        int64_t *text_of
        int64_t *indptr
        double *dense
        double *targets
        int64_t *row_of
        lf_line_spans *spans
        lf_tally tally
        lf_trouble trouble

    const uint8_t *lf_survey_group(const uint8_t *p, const uint8_t *end, lf_labelled *found)
    lf_fault lf_parse(lf_parser *parser, lf_piece *piece)
    void lf_parser_free(lf_parser *parser)

MAX_LINE = LF_MAX_LINE
MAX_TEXT = LF_MAX_TEXT
MAX_WORDS = LF_MAX_WORDS
CLEANING = {"spaces": LF_SQUEEZE, "segments": LF_SEGMENTS, "bpe": LF_BPE, "sentencepiece": LF_SENTENCEPIECE, "factors": LF_FACTORS}
STYLES = {
    "bars": LF_BARS,
    "id-text": LF_ID_TEXT,
    "plain": LF_PLAIN,
    "text-score": LF_TEXT_SCORE,
    "score-text": LF_SCORE_TEXT,
    "fairseq-h": LF_FAIRSEQ_H,
    "fairseq-d": LF_FAIRSEQ_D,
    "svmlight": LF_SVMLIGHT,
    "json": LF_JSON,
    "sockeye": LF_SOCKEYE,
    "kaldi": LF_KALDI,
    "lightgbm": LF_LIGHTGBM,
}

_FAULT_NAMES = {
    LF_FILE_CHANGED: "file changed",
    LF_LINE_TOO_LONG: "line too long",
    LF_TEXT_TOO_LONG: "text too long",
    LF_TOO_MANY_NAMES: "too many names",
    LF_WRONG_SHAPE: "wrong shape",
    LF_TOO_FEW_FIELDS: "too few fields",
    LF_NOT_UTF8: "not utf-8",
    LF_NOT_A_NUMBER: "not a number",
    LF_BAD_TOTAL: "bad total",
    LF_WRONG_WIDTH: "wrong width",
    LF_MISSING_FEATURE: "missing feature",
    LF_EXTRA_FEATURE: "extra feature",
    LF_BAD_TARGET: "bad target",
    LF_BAD_JSON: "bad json",
    LF_BAD_STRING: "bad string",
    LF_DISAGREES: "disagrees",
    LF_KEY_TWICE: "key twice",
}


class Fault(Exception):
    def __init__(self, kind, place=0, label=b"", token=b"", group=0, found=0, expected=0):
        super().__init__(kind)
        self.kind, self.place, self.label, self.token = kind, place, label, token
        self.group, self.found, self.expected = group, found, expected


cdef bytes bytes_of(lf_span span):
    return span.start[: span.end - span.start] if span.start else b""


cdef bytes start_of(lf_buffer buffer, int64_t size):
    return (<char *>buffer.data)[:size] if buffer.data else b""


cdef int check(lf_fault fault, int error, tuple details) except -1:
    if fault == LF_NO_MEMORY:
        raise MemoryError
    if fault == LF_READ_FAILED:
        raise OSError(error, os.strerror(error))
    if fault:
        raise Fault(_FAULT_NAMES[fault], *details)
    return 0


cdef lf_layout layout_of(layout) except *:
    if layout.features < 2 or layout.total in (0, 1):
        raise ValueError("the first two fields are the id and the text")
    return lf_layout(layout.fields, layout.features, layout.total, STYLES[layout.style], layout.extras)


def scan(int file, int64_t first, int64_t last, str style, int64_t per_source=0, int64_t before=0):
    cdef Names ids = Names()
    cdef lf_index index
    cdef lf_fault fault
    cdef int error
    memset(&index, 0, sizeof(index))
    index.style, index.per_source, index.before = STYLES[style], per_source, before
    if lf_is_counted(<lf_style>index.style) and (per_source < 1 or before < 0):
        raise ValueError("counted lines need the size of a list")
    try:
        with nogil:
            fault = lf_scan(file, first, last, &ids.table, &index)
            error = errno
        check(fault, error, (index.lines, b"", index.faulty[: index.faulty_size]))
        id_offsets = start_of(ids.table.offsets, 8 * (ids.table.count + 1))
        id_data = start_of(ids.table.data, (<int64_t *>ids.table.offsets.data)[ids.table.count] if ids.table.count else 0)
        return id_data + bytes(LF_SLACK), id_offsets, start_of(index.runs, sizeof(lf_run) * index.count), index.lines
    finally:
        free(index.runs.data)


def read_extents(files, offsets, sizes):
    import numpy as np
    cdef int64_t count = len(files)
    cdef const int64_t *file = as_ints(files, count)
    cdef const int64_t *offset = as_ints(offsets, count)
    cdef const int64_t *size = as_indices(sizes, count, 1LL << 40)
    cdef int64_t total = sizes[:count].sum()
    data = np.empty(total + LF_SLACK, np.uint8)
    cdef uint8_t *out = as_bytes(data, total)
    cdef lf_fault fault
    cdef int error
    with nogil:
        fault = lf_read_extents(count, file, offset, size, out)
        error = errno
        memset(out + total, 0, LF_SLACK)
    check(fault, error, ())
    return data


def cut_runs(files, extents, wanted, str style):
    import numpy as np
    cdef int64_t count = len(files), i
    cdef lf_style kind = STYLES[style]
    cdef const int64_t *file = as_ints(files, count)
    cdef const int64_t *rows = as_indices(wanted, count, 1 << 20)
    result = np.array(extents, np.int64, order="C")
    cdef lf_extent *runs = <lf_extent *>as_indices(result, 3 * count, 1LL << 60)
    cdef lf_buffer window = lf_buffer(NULL, 0), scratch = lf_buffer(NULL, 0)
    cdef lf_fault fault = LF_FINE
    cdef int error
    with nogil:
        for i in range(count):
            fault = lf_cut_run(file[i], kind, runs + i, rows[i], &window, &scratch)
            if fault:
                break
        error = errno
        free(window.data)
        free(scratch.data)
    check(fault, error, ())
    return result


def survey(bytes field, int64_t most=1LL << 62):
    field = field.strip(b" \t\r")
    padded = field + bytes(LF_SLACK + 1)
    cdef const uint8_t *p = padded
    cdef const uint8_t *end = p + len(field)
    cdef lf_labelled found
    groups = []
    while p < end and len(groups) < most:
        p = lf_survey_group(p, end, &found)
        if p == NULL:
            break
        groups.append((bytes_of(found.label), found.width, chr(found.mark), found.glued != 0))
    return groups, p != NULL


def first_record(bytes lines, layout):
    padded = lines + b"\n" + bytes(LF_SLACK)
    cdef lf_buffer scratch
    cdef lf_reader reader
    cdef lf_record record
    memset(&scratch, 0, sizeof(scratch))
    memset(&reader, 0, sizeof(reader))
    reader.layout, reader.scratch, reader.p = layout_of(layout), &scratch, padded
    reader.limit = reader.p + len(lines) + 1
    try:
        if lf_next_record(&reader, &record) or record.line.start == NULL:
            return None
        return bytes_of(record.features), bytes_of(record.total), bytes_of(record.target)
    finally:
        free(scratch.data)


def collect(data, list_starts, str key):
    import numpy as np
    from .._support.texts import TextLists, Texts
    cdef int64_t lists = len(list_starts) - 1, i
    cdef const uint8_t *start = as_bytes(data, len(data))
    cdef const int64_t *offsets = as_offsets(list_starts, lists, len(data) - LF_SLACK)
    cdef lf_key wanted = {"references": LF_KEY_REFERENCES, "source": LF_KEY_SOURCE}[key]
    cdef lf_reader reader
    cdef lf_collected found
    cdef lf_fault fault = LF_FINE
    cdef bint ended
    memset(&reader, 0, sizeof(reader))
    memset(&found, 0, sizeof(found))
    bounds = np.zeros(lists + 1, np.int64)
    cdef int64_t *bound = as_ints(bounds, 0)
    try:
        with nogil:
            for i in range(lists):
                reader.p, reader.limit, reader.line.start = start + offsets[i], start + offsets[i + 1], start + offsets[i]
                ended = reader.p == reader.limit or start[offsets[i + 1] - 1] == c"\n"
                fault = lf_collect(&reader, wanted, &found) if ended else LF_FILE_CHANGED
                if fault:
                    break
                bound[i + 1] = found.count
        check(fault, 0, (reader.line.start - start, b"", bytes_of(reader.token)))
        if not found.count:
            return TextLists(Texts.of([]), bounds)
        ends = copy_of(found.offsets.data, found.count + 1, np.int64)
        return TextLists(Texts(copy_of(found.data.data, ends[found.count] + LF_SLACK, np.uint8), ends), bounds)
    finally:
        free(found.data.data)
        free(found.offsets.data)


def check_texts(texts):
    cdef lf_texts view = as_texts(texts)
    cdef int64_t i = 0
    cdef lf_fault fault = LF_FINE
    with nogil:
        while i < view.count and not fault:
            fault = lf_check_text(lf_span(view.data + view.offsets[i], view.data + view.offsets[i + 1]), True)
            i += 1
    check(fault, 0, (i - 1,))


def clean(texts, int cleaning):
    import numpy as np
    from .._support.texts import Texts
    cdef lf_texts view = as_texts(texts)
    data, offsets = np.empty(len(texts.data), np.uint8), np.zeros(view.count + 1, np.int64)
    cdef uint8_t *out = as_bytes(data, 0)
    cdef int64_t *ends = as_ints(offsets, 0)
    cdef int64_t i
    cdef int wide
    for i in range(view.count):
        ends[i + 1] = ends[i] + lf_clean(lf_span(view.data + view.offsets[i], view.data + view.offsets[i + 1]), cleaning, out + ends[i], &wide)
    return Texts(data, offsets)


cdef class Parser:
    cdef lf_parser parser
    cdef Names labels
    cdef readonly Names sparse_names
    cdef object groups, first_group

    def __cinit__(self, layout, labels, groups, int cleaning, int64_t given_width, int64_t width, bint keep_total, bint total_matters, bint inline_targets=False):
        import numpy as np
        cdef lf_parser *parser = &self.parser
        parser.layout = layout_of(layout)
        self.labels, self.sparse_names = Names(), Names()
        numbers = self.labels.add(labels).tolist()
        self.groups = np.zeros((len(groups), 8), np.int64)
        self.first_group = np.full(len(self.labels), -1, np.int64)
        parser.given_column = column = sum([group[0] for group in groups])
        for g in reversed(range(len(groups))):
            size, required, mark = groups[g]
            if size < 1:
                raise ValueError("a group has at least one value")
            column -= size
            self.groups[g] = column, size, bool(required), numbers[g], self.first_group[numbers[g]], ord(mark), 0, 0
            self.first_group[numbers[g]] = g
        if given_width < 0 or parser.given_column + given_width + keep_total > width:
            raise ValueError("the row is too narrow for its groups")
        parser.cleaning, parser.total_matters, parser.inline_targets = cleaning, total_matters, inline_targets
        parser.values.underscores_vary = parser.layout.style == LF_BARS
        parser.width, parser.given_width = width, given_width
        parser.total_column = width - 1 if keep_total else -1
        parser.values.groups = <lf_group *>as_ints(self.groups, 0)
        parser.values.group_count = len(groups)
        parser.values.first_group = as_ints(self.first_group, 0)
        parser.values.labels = &self.labels.table
        parser.values.sparse_names = &self.sparse_names.table

    def __dealloc__(self):
        lf_parser_free(&self.parser)

    def missed(self):
        return self.groups[:, 7] != 0

    def parse(self, data, list_starts, list_lines, given=None, given_targets=None, bint with_spans=False):
        import numpy as np
        cdef lf_piece piece
        memset(&piece, 0, sizeof(piece))
        piece.lists = len(list_lines)
        piece.data = as_bytes(data, len(data))
        piece.list_starts = as_offsets(list_starts, piece.lists, len(data) - LF_SLACK)
        piece.list_lines = as_indices(list_lines, piece.lists, len(data))
        cdef int64_t lines = list_lines.sum(), width = self.parser.width
        if self.parser.given_width:
            piece.given = as_doubles(given, lines * self.parser.given_width)
        if given_targets is not None:
            piece.given_targets = as_doubles(given_targets, lines)
        bounds, text_bounds = np.empty((2, piece.lists + 1), np.int64)
        text_offsets, text_of, indptr, row_of = np.empty((4, lines + 1), np.int64)
        text, dense, targets = np.empty(len(data), np.uint8), np.empty((lines, width)), np.empty(lines)
        spans = np.empty((lines if with_spans else 0, 5), np.int64)
        piece.bounds, piece.text_bounds = as_ints(bounds, 0), as_ints(text_bounds, 0)
        piece.text, piece.text_offsets = as_bytes(text, 0), as_ints(text_offsets, 0)
        piece.text_of, piece.indptr, piece.row_of = as_ints(text_of, 0), as_ints(indptr, 0), as_ints(row_of, 0)
        piece.dense, piece.targets = as_doubles(dense, 0), as_doubles(targets, 0)
        if with_spans:
            piece.spans = <lf_line_spans *>as_ints(spans, 0)
        cdef lf_trouble *trouble = &piece.trouble
        with nogil:
            lf_parse(&self.parser, &piece)
        details = bytes_of(trouble.label), bytes_of(trouble.token), trouble.group, trouble.found, trouble.expected
        check(trouble.fault, 0, (piece.trouble_at, *details))
        cdef int64_t rows = piece.bounds[piece.lists], texts = piece.text_bounds[piece.lists]
        return {
            "bounds": bounds,
            "text": text,
            "text_offsets": text_offsets[: texts + 1],
            "text_bounds": text_bounds,
            "text_of": text_of[:rows],
            "dense": dense[:rows],
            "targets": targets[:rows],
            "indptr": indptr[: rows + 1],
            "indices": copy_of(self.parser.values.indices.data, self.parser.values.entries, np.int32),
            "values": copy_of(self.parser.values.values.data, self.parser.values.entries, np.float32),
            "row_of": row_of[:lines],
            "spans": spans,
            "tally": piece.tally,
        }
