"""Och's exact line search: the corpus metric at every step along a direction.

At step t, row j scores score[j] + t * slope[j]. A row can be the highest at some t > 0 only if its
slope is above that of every row with a higher score, and at some t < 0 only if it is below them.
So each list is sorted by score once, and vector passes find those few rows for LANES directions.

The steps at which a choice changes are then sorted, and the metric is found between each two. For
BLEU, an upper bound first shows how far from step 0 that is worth doing.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .block cimport Block, Rows, list_scores
from .checked cimport *
from .formula cimport LF_MAX_STATISTICS, Formula, as_formula, formula_value, is_bleu
from .simd_tuners cimport Change, TunerSimd, tuner_simd
from .vector cimport LANES

import numpy as np

cdef enum:
    DIGIT = 11  # bits, of the radix sort
    AHEAD = 16  # changes, whose statistics are on their way into cache
    BLEU_WIDTH = 10
    SIDES = 2 * LANES  # side k is direction k to the right of step 0, and side LANES + k to the left
    # The bound puts steps into buckets by the leading bits of their size: eight to each power of two.
    BUCKETS = 128
    BUCKET_SHIFT = 20
    COUNTED = 320  # so few scores are sorted by counting those above each

# Single-precision scores cannot tell apart steps that are closer than this share of their size.
cdef double RESOLUTION = 1e-5
# A step into an open interval goes this share of its size past the interval's end.
cdef double OVERSHOOT = 0.1


AT_ONCE = LANES


cdef extern from * nogil:
    int lowest_bit "__builtin_ctz"(uint32_t bits)
    void prefetch "__builtin_prefetch"(const void *address)


ctypedef struct Bucket:
    float net[LANES]  # what its changes add to the statistics
    float rise[LANES]  # the same of their positive parts alone


ctypedef struct Piece:
    # A line of the upper envelope on one side of step 0.
    double since  # the distance from which it is the highest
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


cdef void by_falling_score(const Rows *rows, const TunerSimd *simd, const float *score, int64_t n, const float *ahead, uint64_t *scratch, int32_t *order) noexcept nogil:
    """The places of one list's scores, the earlier first on a tie. `scratch` holds 2 n items.

    Meanwhile the dense columns at `ahead` come into cache.
    """
    cdef int32_t rank[COUNTED + LANES]
    cdef int32_t tied[COUNTED]
    cdef int32_t total = 0
    cdef int64_t j
    if n > COUNTED:
        for j in range(n):
            scratch[j] = keyed(-score[j], j)
        scratch = sort(scratch, scratch + n, n)
        for j in range(n):
            order[j] = <uint32_t>scratch[j]
        return
    simd.ranks(score, n, ahead, rows.stride, rows.width, rank)
    for j in range(n):
        total += rank[j]
    if total == n * (n - 1) // 2:  # no ties
        for j in range(n):
            order[rank[j]] = j
        return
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
        self.slopes = self.block.scratch(self.block.rows.stride * LANES).reshape(-1, LANES)
        self.slopes[: self.block.rows.stride, : self.count] = np.transpose(slopes)


cdef void add_changes(const float *score, const float *slopes, const int32_t *rows, const uint32_t *sides, int64_t n, int64_t start, Piece *pieces, Change **ends) noexcept nogil:
    """Builds one list's upper envelopes from its n contenders, and appends their corners to `ends`.

    `sides` ends in a spare entry. The list's first row is `start` among all rows.
    """
    cdef uint32_t outermost[SIDES]  # from this piece of a side, `inner` leads back to the top row's
    cdef uint32_t bits = sides[1], inner, row = rows[0], is_done, side, count = LANES
    cdef int64_t j = 1, k
    cdef float slope
    cdef double behind, steeper
    cdef Change *end
    for k in range(LANES):
        pieces[k] = Piece(-INFINITY, score[row], slopes[row * LANES + k], row, k)
        outermost[k] = outermost[LANES + k] = k
    while j < n:
        side, row = lowest_bit(bits), rows[j]
        slope, inner, end = slopes[row * LANES + side % LANES], outermost[side], ends[side]
        while True:
            behind, steeper = <double>pieces[inner].score - score[row], fabs(<double>slope - pieces[inner].slope)
            if behind > pieces[inner].since * steeper or inner < LANES:
                break
            inner, end = pieces[inner].inner, end - 1
        pieces[count] = Piece(behind / steeper, score[row], slope, row, inner)
        end[0] = Change(behind / steeper, start + pieces[inner].row, start + row)
        outermost[side], ends[side] = count, end + 1
        count += 1
        # On to the row's next side, or to the next row, without a branch that would be guessed wrong.
        bits &= bits - 1
        is_done = bits == 0
        bits |= sides[j + 1] & -is_done
        j += is_done


cdef inline void fetch(const float *statistics, int64_t width) noexcept nogil:
    prefetch(statistics)
    prefetch(statistics + width - 1)


cdef inline void apply(Change change, double sign, const float *table, int64_t width, double *total) noexcept nogil:
    """Passes a change outwards or, if `sign` is -1, inwards."""
    cdef const float *inner = table + change.inner * width
    cdef const float *outer = table + change.outer * width
    cdef int64_t k
    if width == BLEU_WIDTH:  # a loop of known length is unrolled
        for k in range(BLEU_WIDTH):
            total[k] += sign * (<double>outer[k] - inner[k])
    else:
        for k in range(width):
            total[k] += sign * (<double>outer[k] - inner[k])


cdef inline bint bleu_is_below(const double *s, double value) noexcept nogil:
    """A quick test, without roots, that says so of most steps. The brevity penalty is at most
    s[0] / s[1], so (BLEU / 100)^4 <= min(s[0] / s[1], 1)^4 * matches / n-grams."""
    cdef double ours = min(s[0], s[1]) * 100, theirs = s[1] * value * 0.999999
    ours, theirs = ours * ours, theirs * theirs
    return value > 0 and ours * ours * (s[2] * s[3]) * (s[4] * s[5]) < theirs * theirs * (s[6] * s[7]) * (s[8] * s[9])


cdef inline void fetch_ahead(const Change *changes, int64_t j, int64_t count, const float *table, int64_t width) noexcept nogil:
    cdef Change change = changes[min(j + AHEAD, count - 1)]
    fetch(table + change.inner * width, width)
    fetch(table + change.outer * width, width)


cdef inline int32_t leading_bits(float distance) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &distance, 4)
    return bits >> BUCKET_SHIFT


cdef int64_t keep_promising(const TunerSimd *simd, Change *changes, int64_t count, const float *table, const double *at_zero, double size, double floor, int32_t *bucket_of) noexcept nogil:
    """Drops one side's changes from the distance on at which BLEU stays below `floor` for good.

    Within a bucket of distances, BLEU is at most what its start would give with all of the bucket's
    rises in length and matches, and all of its falls in reference length and n-grams.
    """
    cdef Bucket room[BUCKETS + 1]
    cdef Bucket *buckets = <Bucket *>(<char *>room + -<size_t>room % 64)  # on whole cache lines
    cdef const Bucket *bucket
    cdef double total[BLEU_WIDTH]
    cdef double bound[BLEU_WIDTH]
    cdef int32_t nearest = leading_bits(size) - BUCKETS * 3 // 4, last = 0
    cdef int64_t j, k, kept = 0
    for j in range(count):
        bucket_of[j] = min(max(leading_bits(changes[j].distance) - nearest, <int32_t>0), <int32_t>(BUCKETS - 1))
    memset(buckets, 0, BUCKETS * sizeof(Bucket))
    simd.bucket_sums(changes, bucket_of, count, table, BLEU_WIDTH, <float *>buckets)
    memcpy(total, at_zero, sizeof(total))
    for j in range(BUCKETS):
        bucket = buckets + j
        for k in range(BLEU_WIDTH):
            if k == 1 or k >= 6:
                bound[k] = max(total[k] + bucket.net[k] - bucket.rise[k], 0.0)
            else:
                bound[k] = total[k] + bucket.rise[k]
            total[k] += bucket.net[k]
        if not bleu_is_below(bound, floor):
            last = j
    for j in range(count):
        if bucket_of[j] <= last:
            changes[kept] = changes[j]
            kept += 1
    return kept


@cython.final
cdef class LineSearch:
    cdef Block block
    cdef const TunerSimd *simd
    cdef object table, scores, order, scratch, pieces, steps, changes
    cdef int64_t room  # for the changes on one side
    cdef Formula formula
    cdef double total[LF_MAX_STATISTICS]  # the statistics at step 0
    cdef double sign
    cdef bint is_bleu

    def __cinit__(self, shard, table, formula, double sign):
        self.block, self.simd, self.table, self.sign = shard.block, tuner_simd(), table, sign
        cdef const Rows *rows = &self.block.rows
        if rows.stride >= 2**31 or rows.longest >= 2**27:
            raise ValueError("there are too many hypotheses")
        self.formula = as_formula(formula, rows.statistics)
        self.is_bleu = sign == 1 and is_bleu(&self.formula) and rows.statistics == BLEU_WIDTH
        self.scores, self.order = np.zeros(rows.stride, np.float32), np.zeros(rows.stride, np.int32)
        # Only the pages that are used take memory.
        self.scratch = np.empty(2 * rows.longest, np.int64)
        self.pieces = np.empty(LANES * (rows.longest + 1) * sizeof(Piece) // 8, np.int64)
        self.make_room(4 * rows.lists + rows.longest)

    cdef make_room(self, int64_t room):
        self.room, self.steps = room, np.empty(4 * room, np.int64)
        self.changes = np.empty(SIDES * room * sizeof(Change) // 4, np.int32)

    def stand(self, weights):
        cdef const Rows *rows = &self.block.rows
        raw = self.block.raw_weights(weights)
        cdef const float *w = as_floats(raw, 0)
        cdef const float *table = as_floats(self.table, rows.stride * rows.statistics)
        cdef float *score = as_floats(self.scores, 0)
        cdef int32_t *order = as_codes(self.order, 0)
        cdef uint64_t *scratch = <uint64_t *>as_ints(self.scratch, 0)
        cdef int64_t i, k, start, n
        with nogil:
            for i in range(rows.lists):
                start = rows.start[i]
                n = list_scores(rows, i, w, score + start)
                by_falling_score(rows, self.simd, score + start, n, rows.dense + start + n, scratch, order + start)
                fetch(table + (start + order[start]) * rows.statistics, rows.statistics)
            memset(self.total, 0, sizeof(self.total))
            for i in range(rows.lists):
                start = rows.start[i]
                for k in range(rows.statistics):
                    self.total[k] += table[(start + order[start]) * rows.statistics + k]
        return self.sign * formula_value(&self.formula, self.total)

    def along(self, Directions directions not None, sizes, floor=None, smooth=None):
        if directions.block is not self.block:
            raise ValueError("the directions belong to another shard")
        cdef int64_t counts[SIDES]
        while not self.find_changes(directions, counts):
            self.make_room(2 * self.room)
        found = []
        for k in range(directions.count):
            best, step = self.best_step(k, counts, sizes[k], -INFINITY if floor is None else floor, smooth)
            found.append((best, step))
            if floor is not None:
                floor = best
        return found

    cdef bint find_changes(self, Directions directions, int64_t *counts) except -1:
        """The changes of choice on each side. False if there is too little room."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t i, k, start, n, spare = 0
        cdef const float *score = as_floats(self.scores, rows.stride)
        cdef const float *slopes = as_floats(directions.slopes, rows.stride * LANES)
        cdef const int32_t *order = as_codes(self.order, 0)
        cdef int32_t *kept = <int32_t *>as_ints(self.scratch, 0)
        cdef uint32_t *sides = <uint32_t *>kept + rows.longest
        cdef Piece *pieces = <Piece *>as_ints(self.pieces, 0)
        cdef Change *changes = <Change *>as_codes(self.changes, 0)
        cdef Change *ends[SIDES]
        for k in range(SIDES):
            ends[k] = changes + k * self.room
        with nogil:
            for i in range(rows.lists):
                start, n = rows.start[i], rows.stop[i] - rows.start[i]
                n = self.simd.contenders(score + start, slopes + start * LANES, order + start, n, kept, sides)
                if spare < n:  # the room that every side surely has
                    spare = self.room
                    for k in range(SIDES):
                        spare = min(spare, changes + (k + 1) * self.room - ends[k])
                    if spare < n:
                        return False
                spare -= n
                add_changes(score + start, slopes + start * LANES, kept, sides, n, start, pieces, ends)
        for k in range(SIDES):
            counts[k] = ends[k] - (changes + k * self.room)
        return True

    cdef tuple best_step(self, int64_t direction, const int64_t *counts, double size, double floor, smooth):
        """Goes through one direction's changes from left to right."""
        cdef const Rows *rows = &self.block.rows
        cdef int64_t width = rows.statistics, j, number
        cdef const float *table = as_floats(self.table, rows.stride * width)
        cdef uint64_t *steps = <uint64_t *>as_ints(self.steps, 0)
        cdef Change *right = <Change *>as_codes(self.changes, 0) + direction * self.room
        cdef Change *left = right + LANES * self.room
        cdef int64_t on_right = counts[direction], on_left = counts[LANES + direction], count
        cdef double low = -INFINITY, high, value, best = floor, best_low = low, best_high = INFINITY
        cdef double total[LF_MAX_STATISTICS]
        cdef int64_t seen = 0
        intervals = None if smooth is None else np.empty((on_left + on_right + 1, 3))
        cdef double *interval = NULL if smooth is None else as_doubles(intervals, 0)
        with nogil:
            if self.is_bleu and floor > 0:
                on_left = keep_promising(self.simd, left, on_left, table, self.total, size, floor, <int32_t *>steps)
                on_right = keep_promising(self.simd, right, on_right, table, self.total, size, floor, <int32_t *>steps)
            # The statistics at the far left are those at step 0 with the left side's changes made.
            memcpy(total, self.total, sizeof(total))
            for j in range(on_left):
                fetch_ahead(left, j, on_left, table, width)
                apply(left[j], 1, table, width, total)
                steps[j] = keyed(-left[j].distance, j)
            for j in range(on_right):
                fetch_ahead(right, j, on_right, table, width)
                steps[on_left + j] = keyed(right[j].distance, on_left + j)
            count = on_left + on_right
            steps = sort(steps, steps + count, count)
            for j in range(count + 1):
                high = value_of(steps[j]) if j < count else INFINITY
                if high - low > RESOLUTION * (size + min(fabs(low), fabs(high))) or count == 0:
                    value = best if self.is_bleu and not interval and bleu_is_below(total, best) else self.sign * formula_value(&self.formula, total)
                    if value > best:
                        best, best_low, best_high = value, low, high
                    if interval:
                        interval[0], interval[1], interval[2] = value, low, high
                        interval, seen = interval + 3, seen + 1
                if j < count:
                    low, number = high, <uint32_t>steps[j]
                    if number < on_left:
                        apply(left[number], -1, table, width, total)
                    else:
                        apply(right[number - on_left], 1, table, width, total)
        if seen:
            intervals[:seen, 0] = smooth(intervals[:seen, 0])
            best, best_low, best_high = intervals[intervals[:seen, 0].argmax()]
        if best_low == -INFINITY:
            return best, (0.0 if best_high == INFINITY else best_high - OVERSHOOT * (size + fabs(best_high)))
        if best_high == INFINITY:
            return best, best_low + OVERSHOOT * (size + fabs(best_low))
        return best, (best_low + best_high) / 2
