"""IBM model 1, and model 2 with the diagonal prior of Dyer, Chahuneau and Smith (2013).

Word j of the m predicted words comes from word i of the n given ones, or from the null word i = 0:

    p(e_j | f) = sum over i of a(i | j) t(e_j | f_i)

    model 1:  a(i | j) = 1 / (n + 1)
    model 2:  a(0 | j) = NULL_PROBABILITY, and the rest goes by exp(-TENSION |i / n - j / m|)
"""

cimport cython
from libc.math cimport exp, log
from libc.stdint cimport uint32_t
from libc.string cimport memcmp

from .checked cimport *
from .numbering cimport Numbering, find_number, lf_number_of, lf_numbering, lf_numbering_reserve
from .ragged cimport Rows, as_rows

import numpy as np


cdef extern from "common.h" nogil:
    uint64_t lf_mix(uint64_t a, uint64_t b)
    void prefetch "__builtin_prefetch"(const void *address)


cdef double TENSION = 4, NULL_PROBABILITY = 0.08
cdef double UNIT = 1 << 30  # counts are whole multiples of 1 / UNIT, so they add up in any order
cdef int64_t CACHED_PAIRS = 1 << 19  # the tables for more are fetched ahead of their use


cdef inline uint64_t key_of(uint64_t source, uint64_t target) noexcept nogil:
    return source << 32 | target


cdef inline int32_t word_at(const Rows *sentences, int64_t sentence, int64_t position) noexcept nogil:
    """Positions count from 1. Position 0 has the null word, whose number is 0."""
    return sentences.values[sentences.bounds[sentence] + position - 1] if position else 0


cdef inline int64_t length_of(const Rows *sentences, int64_t sentence) noexcept nogil:
    return sentences.bounds[sentence + 1] - sentences.bounds[sentence]


cdef inline void prefetch_pairs(const lf_numbering *table, const Rows *source, int64_t sentence, int32_t word) noexcept nogil:
    """Starts to fetch the slots for a target word and each word of a source sentence."""
    if table.count <= CACHED_PAIRS:
        return
    cdef int64_t i
    cdef uint64_t key
    for i in range(length_of(source, sentence) + 1):
        key = key_of(word_at(source, sentence, i), word)
        prefetch(table.slots + (lf_mix(key, 0) & (table.size - 1)))


cdef int64_t cell_count(const Rows *source, const Rows *target) noexcept nogil:
    cdef int64_t total = 0, k
    for k in range(source.count):
        total += (length_of(source, k) + 1) * (length_of(target, k) + 1)
    return total


@cython.final
cdef class Prior:
    """a(i | j), for one pair and one j at a time. `weights` sum to `total`, not to 1."""

    cdef object memory
    cdef double *weights
    cdef double *rising  # exp(TENSION i / n)
    cdef double *falling  # its inverse
    cdef double total, here, step  # `here` is exp(TENSION j / m), and `step` its factor from j to j + 1
    cdef int64_t n
    cdef bint diagonal

    def __cinit__(self, int64_t longest, bint diagonal):
        self.memory = np.ones(3 * (longest + 1))
        self.weights = as_doubles(self.memory, 3 * (longest + 1))
        self.rising = self.weights + longest + 1
        self.falling = self.rising + longest + 1
        self.diagonal = diagonal

    cdef inline void start_pair(self, int64_t n, int64_t m) noexcept nogil:
        cdef int64_t i
        cdef double up, down
        self.n, self.total = n, n + 1
        if self.diagonal:
            up = exp(TENSION / max(n, 1))
            down = 1 / up
            for i in range(1, n + 1):
                self.rising[i] = self.rising[i - 1] * up
                self.falling[i] = self.falling[i - 1] * down
            self.here, self.step = 1, exp(TENSION / max(m, 1))

    cdef inline void next_word(self) noexcept nogil:
        if not self.diagonal:
            return
        self.here *= self.step
        cdef double here = self.here, inverse = 1 / here, total = 0, weight
        cdef int64_t i
        for i in range(1, self.n + 1):
            # exp(-|x - y|) = min(exp(x) / exp(y), exp(y) / exp(x))
            weight = min(self.rising[i] * inverse, self.falling[i] * here)
            self.weights[i] = weight
            total += weight
        self.weights[0] = total * (NULL_PROBABILITY / (1 - NULL_PROBABILITY)) if self.n else 1
        self.total = total + self.weights[0]


cdef enum:
    RECENT_WORDS = 1024  # a power of two
    SPARE_CELLS = 1 << 15


@cython.final
cdef class Grid:
    """The probabilities of one pair's word pairs: `rows[j][i]` for target word j and source word i.

    The hypotheses of a list share their source and most of their words. So while the source stays
    the same, a target word's row is looked up once."""

    cdef object memory
    cdef const lf_numbering *table
    cdef const float *t
    cdef Rows source, target
    cdef float **rows
    cdef float *cells  # the rows for this source, one after another
    cdef int64_t used, capacity
    cdef int64_t era  # counts how often `cells` has been emptied
    cdef uint64_t recent_keys[RECENT_WORDS]  # the era and the word, at the word's lowest bits
    cdef float *recent_rows[RECENT_WORDS]

    def __cinit__(self, Numbering pairs not None, probabilities, sources, targets):
        self.table, self.t = &pairs.table, as_floats(probabilities, len(pairs) + 1)
        self.source, self.target = as_rows(sources, len(sources)), as_rows(targets, len(sources))
        self.capacity = (self.source.longest + 1) * (self.target.longest + 1) + SPARE_CELLS
        self.memory = np.empty(self.capacity, np.float32), np.empty(self.target.longest + 1, np.int64)
        self.cells = as_floats(self.memory[0], self.capacity)
        self.rows = <float **>as_ints(self.memory[1], self.target.longest + 1)

    cdef void fill(self, int64_t k) noexcept nogil:
        """For pair k. The pairs must come in order."""
        cdef int64_t n = length_of(&self.source, k), m = length_of(&self.target, k), i, j, place
        cdef int32_t word
        cdef uint64_t key
        cdef bint is_new_source = not self.repeats_source(k)
        if is_new_source or self.used + (n + 1) * (m + 1) > self.capacity:
            self.used, self.era = 0, self.era + 1
        for j in range(m + 1):
            if j < m and is_new_source:
                prefetch_pairs(self.table, &self.source, k, word_at(&self.target, k, j + 1))
            word = word_at(&self.target, k, j)
            key, place = key_of(self.era, <uint32_t>word), word & (RECENT_WORDS - 1)
            if self.recent_keys[place] != key:
                self.recent_keys[place], self.recent_rows[place] = key, self.cells + self.used
                for i in range(n + 1):
                    self.cells[self.used + i] = self.t[find_number(self.table, key_of(word_at(&self.source, k, i), word))]
                self.used += n + 1
            self.rows[j] = self.recent_rows[place]

    cdef inline bint repeats_source(self, int64_t k) noexcept nogil:
        cdef int64_t n = length_of(&self.source, k)
        cdef const int32_t *words = self.source.values + self.source.bounds[k]
        return k > 0 and length_of(&self.source, k - 1) == n and memcmp(words - n, words, n * sizeof(int32_t)) == 0


def cells(Numbering pairs not None, sources, targets, bint add):
    cdef Rows source = as_rows(sources, len(sources)), target = as_rows(targets, len(sources))
    numbers = np.empty(cell_count(&source, &target), np.int32)
    cdef int32_t *out = as_codes(numbers, 0)
    cdef int64_t k, i, j, n
    cdef uint64_t key
    cdef int32_t word
    with nogil:
        for k in range(source.count):
            n = length_of(&source, k)
            for j in range(length_of(&target, k) + 1):
                if add and lf_numbering_reserve(&pairs.table, n + 1):
                    raise MemoryError
                if j < length_of(&target, k):
                    prefetch_pairs(&pairs.table, &source, k, word_at(&target, k, j + 1))
                word = word_at(&target, k, j)
                for i in range(n + 1):
                    key = key_of(word_at(&source, k, i), word)
                    out[i] = lf_number_of(&pairs.table, 0, key) if add else find_number(&pairs.table, key)
                out += n + 1
    return numbers


def add_counts(numbers, givens, predictions, bint backward, bint diagonal, probabilities, counts):
    cdef Rows given = as_rows(givens, len(givens)), predicted = as_rows(predictions, len(givens))
    cdef int64_t size = len(probabilities), k, i, j, n, m, stride
    cdef const int32_t *grid = as_code_indices(numbers, cell_count(&given, &predicted), size)
    cdef const float *t = as_floats(probabilities, size)
    cdef int64_t *count = as_ints(counts, size)
    cdef Prior prior = Prior(given.longest, diagonal)
    scratch = np.empty(given.longest + 1)
    cdef double *joint = as_doubles(scratch, given.longest + 1)
    cdef const int32_t *cell
    cdef const int32_t *following
    cdef double total, scale
    with nogil:
        for k in range(given.count):
            n, m = length_of(&given, k), length_of(&predicted, k)
            stride = m + 1 if backward else 1
            prior.start_pair(n, m)
            for j in range(1, m + 1):
                cell = grid + (j if backward else j * (n + 1))
                if j < m and size > CACHED_PAIRS:
                    following = cell + (1 if backward else n + 1)
                    for i in range(n + 1):
                        prefetch(t + following[i * stride])
                        prefetch(count + following[i * stride])
                prior.next_word()
                total = 0
                for i in range(n + 1):
                    joint[i] = prior.weights[i] * t[cell[i * stride]]
                    total += joint[i]
                # p(i | e_j, f) = a(i | j) t(e_j | f_i) / p(e_j | f)
                scale = UNIT / total if total > 0 else 0
                for i in range(n + 1):
                    count[cell[i * stride]] += <int64_t>(joint[i] * scale)
            grid += (n + 1) * (m + 1)


def normalise(counts, given_words, int64_t words):
    cdef int64_t size = len(given_words), k
    cdef const int64_t *count = as_ints(counts, size + 1) + 1
    cdef const int32_t *given = as_code_indices(given_words, size, words)
    probabilities, totals = np.zeros(size + 1, np.float32), np.zeros(words, np.int64)
    cdef float *t = as_floats(probabilities, size + 1) + 1
    cdef int64_t *total = as_ints(totals, words)
    with nogil:
        for k in range(size):
            total[given[k]] += count[k]
        for k in range(size):
            t[k] = <double>count[k] / <double>max(total[given[k]], 1)
    return probabilities


def align(Numbering pairs not None, givens, predictions, bint backward, bint diagonal, probabilities, unigram, double smoothing):
    cdef Rows given = as_rows(givens, len(givens)), predicted = as_rows(predictions, len(givens))
    as_code_indices(predictions.values, predicted.size, len(unigram))
    cdef const double *u = as_doubles(unigram, len(unigram))
    cdef Grid grid = Grid(pairs, probabilities, *((predictions, givens) if backward else (givens, predictions)))
    log_probabilities, links = np.zeros(given.count), np.empty(predicted.size, np.int32)
    cdef double *score = as_doubles(log_probabilities, given.count)
    cdef int32_t *link = as_codes(links, predicted.size)
    cdef Prior prior = Prior(given.longest, diagonal)
    cdef int64_t k, i, j, n, place, likeliest
    cdef double joint, total, best
    with nogil:
        for k in range(given.count):
            n = length_of(&given, k)
            prior.start_pair(n, length_of(&predicted, k))
            grid.fill(k)
            for j in range(1, length_of(&predicted, k) + 1):
                prior.next_word()
                total, best, likeliest = 0, 0, 0
                for i in range(n + 1):
                    joint = prior.weights[i] * (grid.rows[i][j] if backward else grid.rows[j][i])
                    total += joint
                    likeliest = i if joint > best else likeliest
                    best = max(joint, best)
                place = predicted.bounds[k] + j - 1
                link[place] = likeliest - 1
                score[k] += log((1 - smoothing) * total / prior.total + smoothing * u[predicted.values[place]])
    return log_probabilities, links
