# Rows of 32-bit codes, such as sentences of numbered words.

from .checked cimport as_codes, as_offsets, int32_t, int64_t


ctypedef struct Rows:
    # Row i is values[bounds[i] .. bounds[i + 1]).
    const int32_t *values
    const int64_t *bounds
    int64_t count, size, longest


cdef inline Rows as_rows(object ragged, int64_t count) except *:
    cdef int64_t size = len(ragged.values), longest = 0, i
    cdef const int64_t *bounds = as_offsets(ragged.bounds, count, size)
    if bounds[0] != 0 or bounds[count] != size:
        raise ValueError(f"every value must belong to one of {count} rows")
    for i in range(count):
        longest = max(longest, bounds[i + 1] - bounds[i])
    return Rows(as_codes(ragged.values, size), bounds, count, size, longest)
