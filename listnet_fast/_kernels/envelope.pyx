"""Och's exact line search: the corpus metric at every step along a direction.

At step t, row j scores score[j] + t * slope[j]. A row can be the highest at some t > 0 only if its
slope is above that of every row with a higher score, and at some t < 0 only if it is below them.
So each list is sorted by score once, and vector passes find those few rows for LANES directions.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .block cimport Block, Rows, list_scores
from .checked cimport *
from .formula cimport LF_BLEU, LF_MAX_STATISTICS, Formula, as_formula, formula_value
from .vector cimport LANES

import numpy as np

cdef enum:
    DIGIT = 11  # bits, of the radix sort
    AHEAD = 16  # changes, whose statistics are on their way into cache
    BLEU_WIDTH = 10
    COUNTED = 320  # so few scores are sorted by counting those above each

# Single-precision scores cannot tell apart steps that are closer than this share of their size.
cdef double RESOLUTION = 1e-5
# A step into an open interval goes this share of its size past the interval's end.
cdef double OVERSHOOT = 0.1


AT_ONCE = LANES


cdef extern from * nogil:
    int lowest_bit "__builtin_ctz"(uint32_t bits)
    void prefetch "__builtin_prefetch"(const void *address)


ctypedef struct Change:
    uint32_t before, after  # rows


ctypedef struct Piece:
    # A line of the upper envelope on one side of step 0. To the left, slope and step are negated.
    double since  # the step from which it is the highest
    float score, slope
    uint32_t row, inner  # `inner` is the piece before it, nearer to step 0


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
    cdef uint32_t places[3][1 << DIGIT]
    cdef uint32_t *place
    cdef int64_t j, k, digit
    cdef uint64_t mask = (1 << DIGIT) - 1
    cdef uint32_t total
    memset(places, 0, sizeof(places))
    for j in range(n):
        for digit in range(3):
            places[digit][items[j] >> 32 + DIGIT * digit & mask] += 1
    for digit in range(3):
        place, total = places[digit], 0
        for k in range(1 << DIGIT):
            place[k], total = total, total + place[k]
        for j in range(n):
            k = items[j] >> 32 + DIGIT * digit & mask
            spare[place[k]] = items[j]
            place[k] += 1
        items, spare = spare, items
    return items


cdef void by_falling_score(const Rows *rows, const float *score, int64_t n, const float *slopes, uint64_t *scratch, int32_t *order) noexcept nogil:
    """The places of one list's scores, the earlier first on a tie. `scratch` holds 2 n items.

    Meanwhile its `slopes` come into cache.
    """
    cdef int32_t rank[COUNTED + LANES]
    cdef int32_t tied[COUNTED]
    cdef int64_t j
    if n > COUNTED:
        for j in range(n):
            scratch[j] = keyed(-score[j], j)
        scratch = sort(scratch, scratch + n, n)
        for j in range(n):
            order[j] = <uint32_t>scratch[j]
        return
    rows.simd.ranks(score, n, slopes, rank)
    memset(tied, 0, 4 * n)
    memset(order, 0, 4 * n)
    for j in range(n):
        order[min(<int64_t>(rank[j] + tied[rank[j]]), n - 1)] = j  # only a NaN could pass the end
        tied[rank[j]] += 1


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


cdef class Directions:
    cdef Block block
    cdef object slopes  # (rows, LANES)
    cdef int64_t count

    def __cinit__(self, shard, slopes):
        self.block, self.count = shard.block, len(slopes)
        if self.count > LANES:
            raise ValueError("there are too many directions")
        self.slopes = np.zeros((self.block.rows.stride, LANES), np.float32)
        self.slopes[:, : self.count] = np.transpose(slopes)


cdef void upper_envelopes(const float *score, const float *slopes, const int32_t *order, const uint32_t *sides, int64_t n, Piece *pieces, uint32_t *outermost) noexcept nogil:
    """One list's envelopes. Side k is direction k to the right, and side LANES + k to the left.

    Piece k is the top row; from piece `outermost[k]`, `inner` leads back to it.
    """
    cdef int64_t j, side, count = 2 * LANES
    cdef uint32_t bits, inner, row = order[0]
    cdef float slope
    cdef double since
    for side in range(LANES):
        pieces[side] = Piece(-INFINITY, score[row], slopes[row * LANES + side], row, side)
        pieces[LANES + side] = Piece(-INFINITY, score[row], -slopes[row * LANES + side], row, LANES + side)
        outermost[side], outermost[LANES + side] = side, LANES + side
    for j in range(1, n):
        bits, row = sides[j], order[j]
        while bits:
            side = lowest_bit(bits)
            bits &= bits - 1
            slope, inner = slopes[row * LANES + (side & LANES - 1)] * (1 - 2 * (side >= LANES)), outermost[side]
            while True:
                since = (<double>pieces[inner].score - score[row]) / (<double>slope - pieces[inner].slope)
                if since > pieces[inner].since or inner == side:
                    break
                inner = pieces[inner].inner
            pieces[count], outermost[side] = Piece(since, score[row], slope, row, inner), count
            count += 1


cdef inline void fetch(const float *statistics, int64_t width) noexcept nogil:
    prefetch(statistics)
    prefetch(statistics + width - 1)


cdef inline void apply(Change change, double sign, const float *table, int64_t width, double *total) noexcept nogil:
    cdef const float *before = table + change.before * width
    cdef const float *after = table + change.after * width
    cdef int64_t k
    if width == BLEU_WIDTH:  # a loop of known length is unrolled
        for k in range(BLEU_WIDTH):
            total[k] += sign * (<double>after[k] - before[k])
    else:
        for k in range(width):
            total[k] += sign * (<double>after[k] - before[k])


cdef inline bint bleu_is_below(const double *s, double value) noexcept nogil:
    """A quick test, without roots, that says so of most steps. The brevity penalty is at most
    s[0] / s[1], so (BLEU / 100)^4 <= min(s[0] / s[1], 1)^4 * matches / n-grams."""
    cdef double ours = min(s[0], s[1]) * 100, theirs = s[1] * value * 0.999999
    ours, theirs = ours * ours, theirs * theirs
    return value > 0 and ours * ours * (s[2] * s[3]) * (s[4] * s[5]) < theirs * theirs * (s[6] * s[7]) * (s[8] * s[9])


cdef class LineSearch:
    cdef Block block
    cdef object table, scores, order, scratch, pieces, steps, changes
    cdef int64_t room  # for the changes along one direction
    cdef Formula formula
    cdef double total[LF_MAX_STATISTICS]  # the statistics at step 0
    cdef double sign
    cdef bint is_bleu

    def __cinit__(self, shard, table, formula, double sign):
        self.block, self.table, self.sign = shard.block, table, sign
        cdef const Rows *rows = &self.block.rows
        if rows.stride >= 2**31 or rows.longest >= 2**27:
            raise ValueError("there are too many hypotheses")
        self.formula = as_formula(formula, rows.statistics)
        self.is_bleu = sign == 1 and [(x.kind, x.start, x.weight, x.offset) for x in formula] == [(LF_BLEU, 0, 1, 0)]
        self.scores, self.order = np.zeros(rows.stride, np.float32), np.zeros(rows.longest, np.int32)
        # Only the pages that are used take memory.
        self.scratch = np.empty(2 * rows.longest, np.int64)
        self.pieces = np.empty(LANES * (rows.longest + 1) * sizeof(Piece) // 8, np.int64)
        self.make_room(2 * rows.lists + rows.longest)

    cdef make_room(self, int64_t room):
        self.room, self.steps, self.changes = room, np.empty((LANES + 1) * room, np.int64), np.empty(LANES * room, np.int64)

    def stand(self, scores):
        cdef const Rows *rows = &self.block.rows
        cdef const float *score = as_floats(scores, rows.stride)
        cdef const float *table = as_floats(self.table, rows.stride * rows.statistics)
        cdef int64_t i, k, row
        self.scores = scores
        with nogil:
            memset(self.total, 0, sizeof(self.total))
            for i in range(rows.lists):
                row = rows.start[i] + rows.simd.argmax(score + rows.start[i], rows.stop[i] - rows.start[i])
                for k in range(rows.statistics):
                    self.total[k] += table[row * rows.statistics + k]
        return self.sign * formula_value(&self.formula, self.total)

    def along(self, Directions directions not None, sizes):
        if directions.block is not self.block:
            raise ValueError("the directions belong to another shard")
        cdef int64_t counts[LANES]
        while not self.find_changes(directions, counts):
            self.make_room(2 * self.room)
        return [self.best_step(k, counts[k], sizes[k]) for k in range(directions.count)]

    cdef bint find_changes(self, Directions directions, int64_t *counts) except -1:
        """Each direction's steps at which a choice changes. False if there is too little room.

        A step's number is twice its change's, plus 1 if it lies on the left side.
        """
        cdef const Rows *rows = &self.block.rows
        cdef int64_t room = self.room, i, k, start, n, place
        cdef const float *score = as_floats(self.scores, rows.stride)
        cdef const float *slopes = as_floats(directions.slopes, rows.stride * LANES)
        cdef int32_t *order = as_codes(self.order, 0)
        cdef uint64_t *scratch = <uint64_t *>as_ints(self.scratch, 0)
        cdef Piece *pieces = <Piece *>as_ints(self.pieces, 0)
        cdef uint64_t *steps = <uint64_t *>as_ints(self.steps, 0)
        cdef Change *changes = <Change *>as_ints(self.changes, 0)
        cdef uint32_t outermost[2 * LANES]
        cdef const Piece *piece
        memset(counts, 0, LANES * sizeof(int64_t))
        with nogil:
            for i in range(rows.lists):
                start, n = rows.start[i], rows.stop[i] - rows.start[i]
                by_falling_score(rows, score + start, n, slopes + start * LANES, scratch, order)
                n = rows.simd.contenders(score + start, slopes + start * LANES, order, n, <uint32_t *>scratch)
                upper_envelopes(score + start, slopes + start * LANES, order, <uint32_t *>scratch, n, pieces, outermost)
                for k in range(directions.count):
                    if counts[k] + 2 * n > room:
                        return False
                    place, piece = k * room + counts[k], pieces + outermost[LANES + k]
                    while piece != pieces + LANES + k:
                        steps[place] = keyed(-piece.since, 2 * (place - k * room) + 1)
                        changes[place] = Change(start + piece.row, start + pieces[piece.inner].row)
                        place, piece = place + 1, pieces + piece.inner
                    piece = pieces + outermost[k]
                    while piece != pieces + k:
                        steps[place] = keyed(piece.since, 2 * (place - k * room))
                        changes[place] = Change(start + pieces[piece.inner].row, start + piece.row)
                        place, piece = place + 1, pieces + piece.inner
                    counts[k] = place - k * room
        return True

    cdef tuple best_step(self, int64_t direction, int64_t count, double size):
        """Goes through one direction's changes from left to right."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t width = rows.statistics, j
        cdef const float *table = as_floats(self.table, rows.stride * width)
        cdef uint64_t *steps = <uint64_t *>as_ints(self.steps, 0)
        cdef const Change *changes = <Change *>as_ints(self.changes, 0) + direction * self.room
        cdef double low = -INFINITY, high, value, best = -INFINITY, best_low = low, best_high = INFINITY
        cdef Change change
        cdef double total[LF_MAX_STATISTICS]
        with nogil:
            # The statistics at the far left are those at step 0 with the left side's changes undone.
            memcpy(total, self.total, sizeof(total))
            for j in range(count):
                change = changes[min(j + AHEAD, count - 1)]
                fetch(table + change.before * width, width)
                fetch(table + change.after * width, width)
                if steps[direction * self.room + j] & 1:
                    apply(changes[j], -1, table, width, total)
            steps = sort(steps + direction * self.room, steps + LANES * self.room, count)
            for j in range(count + 1):
                high = value_of(steps[j]) if j < count else INFINITY
                if high - low > RESOLUTION * (size + min(fabs(low), fabs(high))) or count == 0:
                    value = best if self.is_bleu and bleu_is_below(total, best) else self.sign * formula_value(&self.formula, total)
                    if value > best:
                        best, best_low, best_high = value, low, high
                if j < count:
                    low = high
                    apply(changes[<uint32_t>steps[j] // 2], 1, table, width, total)
        if best_low == -INFINITY:
            return best, (0.0 if best_high == INFINITY else best_high - OVERSHOOT * (size + fabs(best_high)))
        if best_high == INFINITY:
            return best, best_low + OVERSHOOT * (size + fabs(best_low))
        return best, (best_low + best_high) / 2
