"""Pairwise ranking (Hopkins and May, 2011): drawing the pairs, and their logistic loss."""

from libc.math cimport exp, fabs, log1p
from libc.string cimport memset

from .block cimport Block, Rows, add_weighted_sums, list_scores
from .checked cimport *
from .draws cimport below, draw
from .vector cimport LANES, on_grid

import numpy as np

cdef enum:
    DRAWS = 5000
    KEPT = 50


def sample(shard, float least, seed):
    cdef const Rows *rows = &(<Block?>shard.block).rows
    cdef const int64_t *ids = as_ints(shard.ids, rows.lists)
    result = np.zeros((rows.lists, KEPT, 2), np.int32)
    cdef int32_t *pair = as_codes(result, 0)
    cdef uint64_t key = draw(seed % 2**64, 0), list_key, bits
    cdef float gaps[KEPT]  # falling
    cdef float gap
    cdef const float *gain
    cdef int64_t i, t, k, a, b, n
    with nogil:
        for i in range(rows.lists):
            gain, n, list_key = rows.gain + rows.start[i], rows.stop[i] - rows.start[i], draw(key, ids[i])
            memset(gaps, 0, sizeof(gaps))
            for t in range(DRAWS):
                bits = draw(list_key, t)
                a, b = below(bits >> 32, n), below(bits, n)
                gap = fabs(gain[a] - gain[b])
                if (gap > gaps[KEPT - 1]) & (gap >= least):
                    k = KEPT - 1
                    while k and gaps[k - 1] < gap:
                        gaps[k], pair[2 * k], pair[2 * k + 1] = gaps[k - 1], pair[2 * k - 2], pair[2 * k - 1]
                        k -= 1
                    gaps[k] = gap
                    pair[2 * k], pair[2 * k + 1] = (a, b) if gain[a] > gain[b] else (b, a)
            pair += 2 * KEPT
    return result


def logistic(shard, weights, pairs):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    cdef const int64_t *ids = as_indices(shard.ids, rows.lists, len(pairs))
    cdef const int32_t *everything = as_codes(pairs, len(pairs) * 2 * KEPT)
    cdef int64_t i, k, n, a, b, room = rows.longest + LANES
    sums, raw, scratch = np.zeros(1 + rows.features), block.raw_weights(weights), block.scratch(2 * room + rows.width)
    cdef const float *w = as_floats(raw, 0)
    cdef float *s = as_floats(scratch, 0)
    cdef float *slope = s + room
    cdef double *out = as_doubles(sums, 0)
    cdef const int32_t *pair
    cdef double total, margin, small, loss = 0, pull = 0
    with nogil:
        for i in range(rows.lists):
            n, pair, total = list_scores(rows, i, w, s), everything + ids[i] * 2 * KEPT, 0
            memset(slope, 0, 4 * (n + LANES))
            for k in range(KEPT):
                a, b = pair[2 * k], pair[2 * k + 1]
                if a == b or not (0 <= a < n and 0 <= b < n):
                    break
                if k == 0 or a != pair[2 * k - 2] or b != pair[2 * k - 1]:  # short lists repeat a pair
                    # The loss is log(1 + exp(-margin)), and falls at the rate 1 / (1 + exp(margin)).
                    margin = <double>s[a] - s[b]
                    small = exp(-fabs(margin))
                    loss = log1p(small) + max(-margin, 0.0)
                    pull = (small if margin > 0 else 1) / (1 + small) / KEPT
                total += loss
                slope[a] -= pull
                slope[b] += pull
            out[0] += on_grid(total / KEPT, 1)
            add_weighted_sums(rows, i, slope, s + 2 * room, out + 1)
    return sums
