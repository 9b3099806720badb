"""Och's exact line search: the corpus metric at every step along a direction."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .block cimport Block, Rows, list_scores
from .checked cimport *
from .formula cimport LF_MAX_STATISTICS, Formula, as_formula, formula_value

import numpy as np

cdef enum:
    DIGIT = 11  # bits, of the radix sort
    SHORT = 24  # so few items are sorted by insertion

# Single-precision scores cannot tell apart steps that are closer than this share of their size.
cdef double RESOLUTION = 1e-5
# A step into an open interval goes this share of its size past the interval's end.
cdef double OVERSHOOT = 0.1


ctypedef struct Change:
    int64_t before, after  # rows


cdef inline uint64_t keyed(float value, int64_t number) noexcept nogil:
    """An item that sorts by value, then by number."""
    cdef uint32_t bits
    value += 0  # so that zero has one sign
    memcpy(&bits, &value, 4)
    return <uint64_t>(bits ^ (<uint32_t>(<int32_t>bits >> 31) | 0x80000000U)) << 32 | <uint64_t>number


cdef inline float value_of(uint64_t item) noexcept nogil:
    cdef uint32_t bits = item >> 32
    cdef float value
    bits ^= ~<uint32_t>(<int32_t>bits >> 31) | 0x80000000U
    memcpy(&value, &bits, 4)
    return value


cdef uint64_t *sort(uint64_t *items, uint64_t *spare, int64_t n) noexcept nogil:
    """Sorts items that come in the order of their numbers; the result is in either buffer."""
    cdef uint32_t place[1 << DIGIT]
    cdef int64_t j, k, shift, bits = DIGIT if n > 1 << DIGIT else 8 if n > 128 else 7
    cdef uint64_t item, mask = (1 << bits) - 1
    cdef uint32_t total
    if n <= SHORT:
        for j in range(1, n):
            item, k = items[j], j
            while k and items[k - 1] > item:
                items[k] = items[k - 1]
                k -= 1
            items[k] = item
        return items
    for shift from 32 <= shift < 64 by bits:
        memset(place, 0, 4 << bits)
        for j in range(n):
            place[items[j] >> shift & mask] += 1
        total = 0
        for k in range(1 << bits):
            place[k], total = total, total + place[k]
        for j in range(n):
            k = items[j] >> shift & mask
            spare[place[k]] = items[j]
            place[k] += 1
        items, spare = spare, items
    return items


cdef object by_slope(shard, slopes):
    cdef const Rows *rows = &(<Block?>shard.block).rows
    cdef const float *slope = as_floats(slopes, rows.stride)
    result, buffers = np.zeros(rows.stride, np.int32), np.empty(2 * rows.longest, np.int64)
    cdef int32_t *order = as_codes(result, 0)
    cdef uint64_t *items = <uint64_t *>as_ints(buffers, 0)
    cdef uint64_t *ordered
    cdef int64_t i, j, n, start
    with nogil:
        for i in range(rows.lists):
            start, n = rows.start[i], rows.stop[i] - rows.start[i]
            for j in range(n):
                items[j] = keyed(slope[start + j], j)
            ordered = sort(items, items + rows.longest, n)
            for j in range(n):
                order[start + j] = <uint32_t>ordered[j]
    return result


def row_scores(shard, weights):
    cdef Block block = shard.block
    cdef const Rows *rows = &block.rows
    raw, scratch, result = block.raw_weights(weights), block.scratch(rows.longest), np.zeros(rows.stride, np.float32)
    cdef const float *w = as_floats(raw, 0)
    cdef float *s = as_floats(scratch, 0)
    cdef float *out = as_floats(result, 0)
    cdef int64_t i
    with nogil:
        for i in range(rows.lists):
            memcpy(out + rows.start[i], s, 4 * list_scores(rows, i, w, s))
    return result


cdef class Direction:
    cdef Block block
    cdef object slopes, order

    def __cinit__(self, shard, slopes):
        self.block, self.slopes, self.order = shard.block, slopes, by_slope(shard, slopes)


cdef int64_t contenders(const float *score, const int32_t *order, int64_t n, float top, int32_t *kept) noexcept nogil:
    """Drops, without a branch, most of the lines that are nowhere the highest; `kept` holds 2 n + 2.

    Such a line scores no higher at step 0 than one that slopes further away from the top line.
    """
    cdef int64_t j = 0, k, left = 0, right = 2 * n + 1
    cdef float s, highest = -INFINITY
    while j < n - 1 and score[order[j]] < top:
        s = score[order[j]]
        kept[left] = order[j]
        left += s > highest
        highest = s if s > highest else highest
        j += 1
    highest = -INFINITY
    for k in range(n - 1, j, -1):
        s = score[order[k]]
        kept[right] = order[k]
        right -= s >= highest
        highest = s if s > highest else highest
    kept[right] = order[j]
    for k in range(right, 2 * n + 2):
        kept[left] = kept[k]
        left += 1
    return left


cdef int64_t upper_envelope(const float *score, const float *slope, int32_t *lines, int64_t n, double *since) noexcept nogil:
    """Keeps the lines, given by rising slope, that are somewhere highest, and says from which step."""
    cdef int64_t j, count = 0
    cdef int32_t line, last
    cdef double step
    for j in range(n):
        line, step = lines[j], -INFINITY
        if count and slope[line] == slope[lines[count - 1]]:
            if score[line] <= score[lines[count - 1]]:
                continue
            count -= 1
        while count:
            last = lines[count - 1]
            step = (<double>score[last] - score[line]) / (<double>slope[line] - slope[last])
            if step > since[count - 1]:
                break
            count, step = count - 1, -INFINITY
        lines[count], since[count] = line, step
        count += 1
    return count


cdef class LineSearch:
    cdef Block block
    cdef object table, scores, tops, buffers
    cdef Formula formula
    cdef double sign

    def __cinit__(self, shard, table, formula, double sign):
        self.block, self.table, self.sign = shard.block, table, sign
        cdef const Rows *rows = &self.block.rows
        if rows.statistics > LF_MAX_STATISTICS or rows.stride >= 2**32:
            raise ValueError("there are too many statistics or hypotheses")
        self.formula = as_formula(formula, rows.statistics)
        self.scores, self.tops = np.zeros(rows.stride, np.float32), np.zeros(rows.lists, np.float32)
        # Only the pages that are used take memory.
        self.buffers = np.empty(4 * int((shard.stop - shard.start).sum()), np.int64), np.empty(2 * rows.longest + 2, np.int32), np.empty(rows.longest)

    def stand(self, scores):
        cdef const Rows *rows = &self.block.rows
        cdef const float *score = as_floats(scores, rows.stride)
        cdef const float *table = as_floats(self.table, rows.stride * rows.statistics)
        cdef float *top = as_floats(self.tops, 0)
        cdef double total[LF_MAX_STATISTICS]
        cdef int64_t i, k, row
        self.scores = scores
        with nogil:
            memset(total, 0, sizeof(total))
            for i in range(rows.lists):
                row = rows.start[i] + rows.simd.argmax(score + rows.start[i], rows.stop[i] - rows.start[i])
                top[i] = score[row]
                for k in range(rows.statistics):
                    total[k] += table[row * rows.statistics + k]
        return self.sign * formula_value(&self.formula, total)

    def along(self, Direction direction not None, double size):
        cdef const Rows *rows = &self.block.rows
        if direction.block is not self.block:
            raise ValueError("the direction belongs to another shard")
        cdef int64_t width = rows.statistics, room = len(self.buffers[0]) // 4, i, j, k, start, n, count = 0
        cdef const float *score = as_floats(self.scores, rows.stride)
        cdef const float *slope = as_floats(direction.slopes, rows.stride)
        cdef const int32_t *order = as_codes(direction.order, rows.stride)
        cdef const float *table = as_floats(self.table, rows.stride * width)
        cdef const float *top = as_floats(self.tops, 0)
        cdef uint64_t *steps = <uint64_t *>as_ints(self.buffers[0], 0)
        cdef Change *changes = <Change *>(steps + 2 * room)
        cdef int32_t *lines = as_codes(self.buffers[1], 0)
        cdef double *since = as_doubles(self.buffers[2], 0)
        cdef double total[LF_MAX_STATISTICS]
        cdef double low = -INFINITY, high, value, best = -INFINITY, best_low = low, best_high = INFINITY
        cdef Change change
        with nogil:
            memset(total, 0, sizeof(total))
            for i in range(rows.lists):
                start = rows.start[i]
                n = contenders(score + start, order + start, rows.stop[i] - start, top[i], lines)
                n = upper_envelope(score + start, slope + start, lines, n, since)
                for k in range(width):
                    total[k] += table[(start + lines[0]) * width + k]
                for j in range(1, n):
                    steps[count] = keyed(since[j], count)
                    changes[count] = Change(start + lines[j - 1], start + lines[j])
                    count += 1
            steps = sort(steps, steps + room, count)
            for j in range(count + 1):
                high = value_of(steps[j]) if j < count else INFINITY
                if high - low > RESOLUTION * (size + min(fabs(low), fabs(high))) or count == 0:
                    value = self.sign * formula_value(&self.formula, total)
                    if value > best:
                        best, best_low, best_high = value, low, high
                if j < count:
                    low, change = high, changes[<uint32_t>steps[j]]
                    for k in range(width):
                        total[k] += <double>table[change.after * width + k] - table[change.before * width + k]
        if best_low == -INFINITY:
            return best, (0.0 if best_high == INFINITY else best_high - OVERSHOOT * (size + fabs(best_high)))
        if best_high == INFINITY:
            return best, best_low + OVERSHOOT * (size + fabs(best_low))
        return best, (best_low + best_high) / 2
