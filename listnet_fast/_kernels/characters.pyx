"""Replaces each character of texts by what a Python function makes of it, asking once for each."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .checked cimport *

import numpy as np


cdef extern from "unicode.h" nogil:
    int lf_next_char(const uint8_t *p, const uint8_t *end, uint32_t *code)

cdef enum:
    CODES = 1 << 21  # all that four bytes of UTF-8 can spell
    LONGEST = 7  # bytes of a replacement
    SIZE_SHIFT = 56
    # An entry of the table has the replacement in its low bytes, and in its top byte one of:
    UNKNOWN = 0
    EMPTY = 1  # plus the replacement's size
    IN_CONTEXT = 255


cdef class CharacterMap:
    cdef object convert, contextual, memory
    cdef uint64_t *table  # by code point. Threads that fill an entry at once write the same.

    def __cinit__(self, convert, str contextual):
        self.convert, self.contextual = convert, contextual
        self.memory = np.zeros(CODES, np.int64)  # only the pages that are used take memory
        self.table = <uint64_t *>as_ints(self.memory, CODES)

    cdef uint64_t learn(self, uint32_t code) except 0 with gil:
        character = chr(code)
        replacement = self.convert(character).encode()
        if character in self.contextual or len(replacement) > min(2 * len(character.encode()), LONGEST):
            self.table[code] = <uint64_t>IN_CONTEXT << SIZE_SHIFT
        else:
            self.table[code] = int.from_bytes(replacement, "little") | (EMPTY + len(replacement)) << SIZE_SHIFT
        return self.table[code]

    cdef int64_t replace(self, const uint8_t *p, const uint8_t *end, uint8_t *out) except -2 nogil:
        """The size of what it writes, or -1 if the text has to be converted as a whole."""
        cdef const uint64_t *table = self.table
        cdef int64_t size = 0
        cdef uint32_t code
        cdef uint64_t entry
        while p < end:
            code = p[0]
            p += 1 if code < 0x80 else lf_next_char(p, end, &code)
            entry = table[code] or self.learn(code)
            if entry >> SIZE_SHIFT == IN_CONTEXT:
                return -1
            memcpy(out + size, &entry, 8)
            size += (entry >> SIZE_SHIFT) - EMPTY
        return size

    def apply(self, texts):
        cdef lf_texts source = as_texts(texts)
        cdef int64_t i, size, room = 2 * (source.offsets[source.count] - source.offsets[0]) + LF_SLACK
        data, offsets = np.empty(room, np.uint8), np.zeros(source.count + 1, np.int64)
        cdef uint8_t *out = as_bytes(data, room)
        cdef int64_t *bounds = as_ints(offsets, source.count + 1)
        cdef bytes whole
        with nogil:
            for i in range(source.count):
                size = self.replace(source.data + source.offsets[i], source.data + source.offsets[i + 1], out + bounds[i])
                if size < 0:
                    with gil:
                        whole = self.convert(texts[i]).encode()
                        size = len(whole)
                        if size > 2 * (source.offsets[i + 1] - source.offsets[i]):
                            raise ValueError("a text grew to more than twice its size")
                        memcpy(out + bounds[i], <const char *>whole, size)
                bounds[i + 1] = bounds[i] + size
        memset(out + bounds[source.count], 0, LF_SLACK)
        return data, offsets
