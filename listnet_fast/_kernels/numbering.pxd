from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "numbering.h" nogil:
    ctypedef struct lf_numbered:
        uint64_t value
        int32_t number

    ctypedef struct lf_numbering:
        lf_numbered *slots
        int64_t size
        int32_t count

    lf_numbered *lf_numbering_slot(const lf_numbering *table, int32_t context, uint64_t value)
    int32_t lf_number_of(lf_numbering *table, int32_t context, uint64_t value)
    int lf_numbering_reserve(lf_numbering *table, int64_t more)


cdef class Numbering:
    cdef lf_numbering table


cdef inline int32_t find_number(const lf_numbering *table, uint64_t key) noexcept nogil:
    """The key's number, or 0."""
    return lf_numbering_slot(table, 0, key).number
