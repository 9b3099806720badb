# Random numbers that depend on a seed and a counter alone, so any thread can draw any of them.

from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef inline uint64_t draw(uint64_t seed, uint64_t counter) noexcept nogil:
    """64 bits of SplitMix64 (Steele, Lea and Flood, 2014)."""
    cdef uint64_t z = seed + (counter + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline int64_t below(uint32_t bits, int64_t limit) noexcept nogil:
    return (<uint64_t>bits * <uint64_t>limit) >> 32
