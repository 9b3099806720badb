"""The edit lattice of MaxMatch (Dahlmeier and Ng, 2012), with the ties of Moses' M2SCORER.

A vertex (i, j) stands after i words of the source and j of the hypothesis, on a cheapest alignment
of the two. Vertices are numbered in the order of (i, j), so every edge leads to a higher number.
"""

from libc.math cimport INFINITY
from libc.string cimport memcmp

from .checked cimport *

import numpy as np

cdef enum:
    MOST_EDGES = 1 << 22
    TARGET = 0
    STEPS = 1
    UNCHANGED = 2

cdef double EPSILON = 0.001  # on each edit, so that of two equal paths that with fewer edits wins


def distances(const int32_t[::1] source, const int32_t[::1] hyp):
    cdef int64_t n = len(source), m = len(hyp), i, j
    table = np.empty((n + 1, m + 1), np.int32)
    cdef int32_t[:, ::1] d = table
    for i in range(n + 1):
        for j in range(m + 1):
            if not i or not j:
                d[i, j] = i + j
            else:
                d[i, j] = min(d[i, j - 1] + 1, d[i - 1, j] + 1, d[i - 1, j - 1] + 2 * (source[i - 1] != hyp[j - 1]))
    return table


cdef class Lattice:
    cdef int64_t count                 # of vertices
    cdef int64_t[::1] i, j             # by vertex
    cdef int64_t[::1] bounds           # vertex v has the edges bounds[v] to bounds[v + 1] - 1, by target
    cdef int32_t[:, ::1] edges         # the target, the steps of alignment, and the unchanged words
    cdef int64_t most_unchanged

    def __cinit__(self, const int32_t[::1] source, const int32_t[::1] hyp, int64_t most_unchanged):
        self.most_unchanged = most_unchanged
        self.add_steps(source, hyp)
        while self.join_edges():
            pass

    cdef add_steps(self, const int32_t[::1] source, const int32_t[::1] hyp):
        """The vertices, and an edge for each insertion, deletion, substitution or unchanged word."""
        forward = distances(source, hyp)
        backward = distances(np.array(source[::-1]), np.array(hyp[::-1]))[::-1, ::-1]
        on_path = forward + backward == backward[0, 0]
        self.i, self.j = map(np.ascontiguousarray, np.nonzero(on_path))
        cdef int32_t[:, ::1] d = forward
        cdef int32_t[:, ::1] number = np.where(on_path, on_path.cumsum().reshape(on_path.shape) - 1, -1).astype(np.int32)
        cdef int64_t v, i, j, way, down, right, same, size = 0
        self.count = len(self.i)
        self.bounds, self.edges = np.zeros(self.count + 1, np.int64), np.empty((3 * self.count, 3), np.int32)
        for v in range(self.count):
            for way in range(1, 4):
                down, right = way >> 1, way & 1
                i, j = self.i[v] + down, self.j[v] + right
                if i > len(source) or j > len(hyp) or number[i, j] < 0:
                    continue
                same = down and right and source[i - 1] == hyp[j - 1]
                if d[i, j] - d[i - down, j - right] == (0 if same else down + right):
                    self.edges[size, TARGET], self.edges[size, STEPS], self.edges[size, UNCHANGED] = number[i, j], 1, same
                    size += 1
            self.bounds[v + 1] = size

    cdef bint join_edges(self) except -1:
        """Adds an edge for two in a row that make an edit. Returns whether any was new."""
        cdef int32_t[:, ::1] old = self.edges, new = np.empty((2 * self.bounds[self.count] + self.count, 3), np.int32)
        cdef int32_t[:, ::1] found = np.zeros((self.count, 3), np.int32)  # by target; no steps mean no edge
        cdef int64_t[::1] bounds = np.zeros(self.count + 1, np.int64)
        cdef int64_t v, u, first, second, last, steps, unchanged, size = 0
        for v in range(self.count):
            last = v
            for first in range(self.bounds[v], self.bounds[v + 1]):
                last = old[first, TARGET]
                found[last, STEPS], found[last, UNCHANGED] = old[first, STEPS], old[first, UNCHANGED]
            for first in range(self.bounds[v], self.bounds[v + 1]):
                for second in range(self.bounds[old[first, TARGET]], self.bounds[old[first, TARGET] + 1]):
                    u, steps = old[second, TARGET], old[first, STEPS] + old[second, STEPS]
                    unchanged = old[first, UNCHANGED] + old[second, UNCHANGED]
                    if not found[u, STEPS] and unchanged < steps and unchanged <= self.most_unchanged:
                        found[u, STEPS], found[u, UNCHANGED], last = steps, unchanged, max(last, u)
            if size > MOST_EDGES:
                raise OverflowError
            if size + last - v > len(new):
                new = np.resize(new, (2 * len(new), 3))
            for u in range(v + 1, last + 1):
                if found[u, STEPS]:
                    new[size, TARGET], new[size, STEPS], new[size, UNCHANGED] = u, found[u, STEPS], found[u, UNCHANGED]
                    found[u, STEPS] = 0
                    size += 1
            bounds[v + 1] = size
        cdef bint grew = size > self.bounds[self.count]
        self.edges, self.bounds = new, bounds
        return grew

    def best_edits(self, words, const int64_t[:, ::1] spans, corrections):
        cdef lf_texts hyp = as_texts(words), gold = as_texts(corrections)
        if hyp.count != self.j[self.count - 1] or gold.count != len(spans) or spans.shape[1] != 2:
            raise ValueError("the words or the spans do not fit")
        # Costs are added in single precision, as in Moses, since that decides between close paths.
        cdef float[::1] cost = np.full(self.count, INFINITY, np.float32)
        cdef int32_t[:, ::1] tally = np.zeros((self.count, 2), np.int32)  # correct and proposed edits
        cdef float reward = -(self.most_unchanged + 1) * self.bounds[self.count], weight, total
        cdef int64_t v, u, edge, k, start, size
        cdef bint is_edit, is_gold
        cost[0] = 0
        for v in range(self.count):
            for edge in range(self.bounds[v], self.bounds[v + 1]):
                u, is_edit, is_gold = self.edges[edge, TARGET], self.edges[edge, UNCHANGED] < self.edges[edge, STEPS], False
                start = hyp.offsets[self.j[v]]
                size = hyp.offsets[self.j[u]] - start
                for k in range(gold.count if is_edit else 0):
                    if spans[k, 0] == self.i[v] and spans[k, 1] == self.i[u] and gold.offsets[k + 1] - gold.offsets[k] == size:
                        is_gold |= not memcmp(gold.data + gold.offsets[k], hyp.data + start, size)
                weight = reward if is_gold else <float>(self.edges[edge, STEPS] + EPSILON * is_edit)
                total = cost[v] + weight
                if total < cost[u]:
                    cost[u], tally[u, 0], tally[u, 1] = total, tally[v, 0] + is_gold, tally[v, 1] + is_edit
        return tally[self.count - 1, 0], tally[self.count - 1, 1]
