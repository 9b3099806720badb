"""Maximum-entropy classifiers whose weights share one hashed table.

An example has features f and candidates c. A candidate's score is

    s(c) = prior(c) + sum over f of weights[(f + c) mod size]

and its probability the softmax of s if the candidates exclude each other, or else sigmoid(s).
"""

from libc.math cimport exp, log, sqrtf
from libc.stdint cimport uint32_t

from .checked cimport *
from .ragged cimport Rows, as_rows

import numpy as np


ctypedef struct Examples:
    Rows features, candidates
    const double *prior
    bint exclusive
    float *weights
    uint32_t mask  # the size of `weights`, less 1


cdef Examples as_examples(examples, weights) except *:
    cdef int64_t size = len(weights), count = len(examples.features)
    if not size or size & (size - 1):
        raise ValueError("the number of weights must be a power of two")
    cdef Rows candidates = as_rows(examples.candidates, count)
    return Examples(as_rows(examples.features, count), candidates, as_doubles(examples.priors, candidates.size), examples.exclusive, as_floats(weights, size), size - 1)


cdef void score(const Examples *examples, int64_t k, double *s) noexcept nogil:
    """The scores of example k; log-probabilities if its candidates are exclusive."""
    cdef int64_t first = examples.candidates.bounds[k], count = examples.candidates.bounds[k + 1] - first, f, c
    cdef const int32_t *candidate = examples.candidates.values + first
    cdef uint32_t feature
    cdef double top, total = 0
    for c in range(count):
        s[c] = examples.prior[first + c]
    for f in range(examples.features.bounds[k], examples.features.bounds[k + 1]):
        feature = examples.features.values[f]
        for c in range(count):
            s[c] += examples.weights[(feature + <uint32_t>candidate[c]) & examples.mask]
    if examples.exclusive and count:
        top = s[0]
        for c in range(count):
            top = max(top, s[c])
        for c in range(count):
            total += exp(s[c] - top)
        top += log(total)
        for c in range(count):
            s[c] -= top


def scores(examples, weights):
    cdef Examples view = as_examples(examples, weights)
    values = np.empty(view.candidates.size)
    cdef double *out = as_doubles(values, view.candidates.size)
    cdef int64_t k
    with nogil:
        for k in range(view.features.count):
            score(&view, k, out + view.candidates.bounds[k])
    return values


def descend(examples, truths, importances, weights, squares, float rate, float l2):
    cdef Examples view = as_examples(examples, weights)
    cdef const uint8_t *truth = as_bytes(truths, view.candidates.size)
    cdef const double *importance = as_doubles(importances, view.candidates.size)
    cdef float *square = as_floats(squares, len(weights))
    scratch = np.empty(view.candidates.longest)
    cdef double *s = as_doubles(scratch, view.candidates.longest)
    cdef int64_t k, f, c, first, count
    cdef uint32_t feature, place
    cdef float gradient
    with nogil:
        for k in range(view.features.count):
            first = view.candidates.bounds[k]
            count = view.candidates.bounds[k + 1] - first
            score(&view, k, s)
            for c in range(count):  # d loss / d s = p - truth
                s[c] = exp(s[c]) if view.exclusive else 1 / (1 + exp(-s[c]))
                s[c] = (s[c] - truth[first + c]) * importance[first + c]
            for f in range(view.features.bounds[k], view.features.bounds[k + 1]):
                feature = view.features.values[f]
                for c in range(count):
                    place = (feature + <uint32_t>view.candidates.values[first + c]) & view.mask
                    gradient = <float>s[c] + l2 * view.weights[place]
                    square[place] += gradient * gradient
                    view.weights[place] -= rate * gradient / sqrtf(square[place])
