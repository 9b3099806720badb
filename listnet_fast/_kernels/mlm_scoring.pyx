# distutils: sources = src_c/json.c
"""Walks mlm-scoring's JSON, with no Python object for a hypothesis."""

from libc.math cimport INFINITY
from libc.string cimport memcmp, memmove

from .checked cimport *

import numpy as np

from .._support.texts import Texts


cdef extern from "json.h" nogil:
    ctypedef struct lf_span:
        const uint8_t *start
        const uint8_t *end

    ctypedef struct lf_json:
        const uint8_t *p
        const uint8_t *end
        uint8_t closer
        int started, broken

    lf_span lf_trim(const uint8_t *start, const uint8_t *end)
    lf_json lf_json_open(lf_span value, uint8_t opener)
    int lf_json_next(lf_json *json, lf_span *key, lf_span *value)
    uint8_t *lf_json_text(lf_span value, uint8_t *out)
    int lf_json_is_valid(lf_span value)

cdef extern from "number.h" nogil:
    const uint8_t *lf_number(const uint8_t *p, double *out)

cdef enum: MOST_DIGITS = 9  # of a rank


class Malformed(Exception):
    pass


cdef inline bint spells(lf_span span, const char *word, int64_t size) noexcept:
    return span.end - span.start == size and not memcmp(span.start, word, size)


cdef class Strings:
    """Texts that are added one by one, within a room that is known."""
    cdef object data, offsets
    cdef uint8_t *out
    cdef int64_t *ends
    cdef int64_t count

    def __cinit__(self, int64_t most, int64_t size):
        self.data, self.offsets = np.zeros(size + LF_SLACK, np.uint8), np.zeros(most + 1, np.int64)
        self.out, self.ends = as_bytes(self.data, 0), as_ints(self.offsets, 0)

    cdef bint add(self, lf_span value) noexcept:
        """A JSON string without the blanks at its ends. Returns whether it was one."""
        cdef uint8_t *start = self.out + self.ends[self.count]
        cdef uint8_t *end = lf_json_text(value, start)
        if end == NULL:
            return False
        cdef lf_span text = lf_trim(start, end)
        memmove(start, text.start, text.end - text.start)
        self.count += 1
        self.ends[self.count] = self.ends[self.count - 1] + (text.end - text.start)
        return True

    cdef texts(self):
        return Texts.concatenate([Texts(self.data[: self.ends[self.count] + LF_SLACK], self.offsets[: self.count + 1])])  # a copy, without the spare room


cdef class Walker:
    cdef object line  # the piece with spaces for its line feeds, since json.h reads one line
    cdef const uint8_t *start
    cdef Strings keys, references, texts
    cdef int64_t[::1] referenced, owners, ranks
    cdef double[::1] scores

    cdef int fail(self, const uint8_t *place, str expected) except -1:
        raise Malformed(place - self.start, expected)

    def walk(self, bytes data, bint is_start, bint is_end):
        cdef int64_t size = len(data), most = data.count(b'"hyp_') + 1, k
        self.line = np.zeros(size + LF_SLACK, np.uint8)
        cdef uint8_t *line = as_bytes(self.line, size)
        cdef const uint8_t *given = data
        for k in range(size):
            line[k] = c" " if given[k] == c"\n" else given[k]
        self.start = line
        self.keys, self.references, self.texts = Strings(most, size), Strings(most, size), Strings(most, size)
        self.referenced, self.owners, self.ranks = np.empty((3, most), np.int64)
        self.scores = np.empty(most)
        cdef lf_span key = lf_span(line, line), value
        cdef lf_span content = lf_trim(line, line + size)
        cdef lf_json utterances = lf_json_open(content, c"{")
        cdef int64_t used = 0
        if not is_start:
            utterances = lf_json(content.start, content.end, c"}", True, False)
        while lf_json_next(&utterances, &key, &value):
            if not self.keys.add(key):
                self.fail(key.start, "a string with valid escapes")
            self.add_utterance(value)
            used = value.end - self.start
        if is_end and (utterances.broken or (is_start and not used)):
            self.fail(key.start, "one whole JSON object with a member for each utterance")
        count = self.texts.count
        by_hypothesis = np.array(self.owners[:count]), np.array(self.ranks[:count]), np.array(self.scores[:count])
        referenced = np.asarray(self.referenced)[: self.references.count]
        return used, (self.keys.texts(), self.references.texts(), referenced, self.texts.texts(), *by_hypothesis)

    cdef int add_utterance(self, lf_span utterance) except -1:
        cdef lf_span key = utterance, value
        cdef lf_json members = lf_json_open(utterance, c"{")
        cdef int64_t hypotheses = self.texts.count, references = self.references.count
        while lf_json_next(&members, &key, &value):
            if not spells(key, b'"ref"', 5):
                self.add_hypothesis(key, value)
            elif not spells(value, b"null", 4):
                self.referenced[references] = self.keys.count - 1
                if self.references.count > references or not self.references.add(value):
                    self.fail(key.start, 'one string with valid escapes as "ref"')
        if members.broken or self.texts.count == hypotheses:
            self.fail(key.start, 'the members of an utterance: "hyp_1" and so on')
        return 0

    cdef int add_hypothesis(self, lf_span label, lf_span hypothesis) except -1:
        cdef int64_t row = self.texts.count, digits = label.end - label.start - 6, rank = 0, k
        cdef bint is_label = 0 < digits <= MOST_DIGITS and not memcmp(label.start, b'"hyp_', 5)
        for k in range(5, 5 + digits if is_label else 0):
            is_label &= c"0" <= label.start[k] <= c"9"
            rank = 10 * rank + label.start[k] - c"0"
        if not is_label:
            self.fail(label.start, '"ref" or "hyp_N"')
        cdef lf_span key, value
        cdef lf_json members = lf_json_open(hypothesis, c"{")
        cdef bint has_score = False
        while lf_json_next(&members, &key, &value):
            if spells(key, b'"text"', 6):
                if self.texts.count > row or not self.texts.add(value):
                    self.fail(key.start, 'one string with valid escapes as "text"')
            elif spells(key, b'"score"', 7):
                if has_score or not read_score(value, &self.scores[row]):
                    self.fail(key.start, 'one number as "score"')
                has_score = True
            elif not lf_json_is_valid(value):
                self.fail(key.start, "valid JSON")
        if members.broken or not has_score or self.texts.count == row:
            self.fail(label.start, 'an object with "score" and "text"')
        self.owners[row], self.ranks[row] = self.keys.count - 1, rank
        return 0


cdef bint read_score(lf_span value, double *score) noexcept:
    """null, a missing value, is minus infinity."""
    if spells(value, b"null", 4):
        score[0] = -INFINITY
        return True
    # The parser of numbers needs a blank after one, and here a comma may follow.
    cdef uint8_t *after = <uint8_t *>value.end
    cdef uint8_t kept = after[0]
    after[0] = c" "
    cdef bint is_number = lf_number(value.start, score) == value.end
    after[0] = kept
    return is_number


def walk(bytes data, bint is_start, bint is_end):
    return Walker().walk(data, is_start, is_end)
