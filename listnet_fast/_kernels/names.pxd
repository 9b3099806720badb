from libc.stdint cimport int32_t, int64_t, uint8_t


cdef extern from "names.h" nogil:
    enum: LF_MAX_NAMES, LF_UNKNOWN_NAME, LF_NAMES_NO_MEMORY, LF_NAMES_FULL

    ctypedef struct lf_buffer:
        void *data
        size_t capacity

    ctypedef struct lf_names:
        lf_buffer data, offsets
        int64_t count

    void lf_names_free(lf_names *names)
    int32_t lf_names_find(const lf_names *names, const uint8_t *p, int64_t length)
    int32_t lf_names_add(lf_names *names, const uint8_t *p, int64_t length)


cdef class Names:
    cdef lf_names table


cdef object copy_of(const void *data, int64_t count, object dtype)
