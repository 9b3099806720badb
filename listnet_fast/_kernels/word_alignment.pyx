"""IBM model 1, and model 2 with the diagonal prior of Dyer, Chahuneau and Smith (2013).

Word j of the m predicted words comes from word i of the n given ones, or from the null word i = 0:

    p(e_j | f) = sum over i of a(i | j) t(e_j | f_i)

    model 1:  a(i | j) = 1 / (n + 1)
    model 2:  a(0 | j) = NULL_PROBABILITY, and the rest goes by exp(-TENSION |i / n - j / m|)
"""

cimport cython
from libc.math cimport exp, log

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


cdef inline uint64_t directed_key(uint64_t given, uint64_t predicted, bint backward) noexcept nogil:
    return key_of(predicted, given) if backward else key_of(given, predicted)


cdef inline int32_t word_at(const Rows *sentences, int64_t sentence, int64_t position) noexcept nogil:
    """Positions count from 1. Position 0 has the null word, whose number is 0."""
    return sentences.values[sentences.bounds[sentence] + position - 1] if position else 0


cdef inline int64_t length_of(const Rows *sentences, int64_t sentence) noexcept nogil:
    return sentences.bounds[sentence + 1] - sentences.bounds[sentence]


cdef inline void prefetch_pairs(const lf_numbering *table, const Rows *given, int64_t sentence, int32_t word, bint backward) noexcept nogil:
    """Starts to fetch the slots for a word and each word of a sentence on the other side."""
    if table.count <= CACHED_PAIRS:
        return
    cdef int64_t i
    cdef uint64_t key
    for i in range(length_of(given, sentence) + 1):
        key = directed_key(word_at(given, sentence, i), word, backward)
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
                    prefetch_pairs(&pairs.table, &source, k, word_at(&target, k, j + 1), False)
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
    cdef const float *t = as_floats(probabilities, len(pairs) + 1)
    log_probabilities, links = np.zeros(given.count), np.empty(predicted.size, np.int32)
    cdef double *score = as_doubles(log_probabilities, given.count)
    cdef int32_t *link = as_codes(links, predicted.size)
    cdef Prior prior = Prior(given.longest, diagonal)
    cdef int64_t k, i, n, place
    cdef int32_t word, partner
    cdef double joint, total, best
    with nogil:
        for k in range(given.count):
            n = length_of(&given, k)
            prior.start_pair(n, length_of(&predicted, k))
            for place in range(predicted.bounds[k], predicted.bounds[k + 1]):
                if place + 1 < predicted.bounds[k + 1]:
                    prefetch_pairs(&pairs.table, &given, k, predicted.values[place + 1], backward)
                prior.next_word()
                word, total, best, link[place] = predicted.values[place], 0, 0, -1
                for i in range(n + 1):
                    partner = word_at(&given, k, i)
                    joint = prior.weights[i] * t[find_number(&pairs.table, directed_key(partner, word, backward))]
                    total += joint
                    if joint > best:
                        best, link[place] = joint, i - 1
                score[k] += log((1 - smoothing) * total / prior.total + smoothing * u[word])
    return log_probabilities, links
