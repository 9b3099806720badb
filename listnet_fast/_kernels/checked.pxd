# The only way in which an array reaches a kernel: as a pointer whose type, layout and size have
# been checked. The pointer is valid for as long as the caller holds the array.

from cpython.buffer cimport PyBUF_FORMAT, PyBUF_STRIDES, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport strchr


cdef extern from "common.h" nogil:
    enum: LF_SLACK

    ctypedef struct lf_texts:
        const uint8_t *data
        const int64_t *offsets
        int64_t count

    ctypedef struct lf_groups:
        lf_texts texts
        const int64_t *bounds
        int64_t count

    uint64_t lf_mix(uint64_t a, uint64_t b)


cdef inline void *_pointer(object array, const char *codes, Py_ssize_t itemsize, str name, int64_t count) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_FORMAT | PyBUF_STRIDES)
    cdef bint typed = view.itemsize == itemsize and view.format[1] == 0 and strchr(codes, view.format[0]) != NULL
    cdef bint contiguous = PyBuffer_IsContiguous(&view, b"C")
    cdef int64_t held = view.len // itemsize
    cdef void *data = view.buf
    PyBuffer_Release(&view)
    if not typed or not contiguous:
        raise TypeError(f"expected a contiguous array of {name}")
    if count < 0 or held < count:
        raise ValueError(f"expected at least {count} values of {name}, found {held}")
    return data


cdef inline uint8_t *as_bytes(object array, int64_t count) except? NULL:
    return <uint8_t *>_pointer(array, "B?", 1, "uint8", count)


cdef inline int32_t *as_codes(object array, int64_t count) except? NULL:
    return <int32_t *>_pointer(array, "i", 4, "int32", count)


cdef inline int64_t *as_ints(object array, int64_t count) except? NULL:
    return <int64_t *>_pointer(array, "lq", 8, "int64", count)


cdef inline float *as_floats(object array, int64_t count) except? NULL:
    return <float *>_pointer(array, "f", 4, "float32", count)


cdef inline double *as_doubles(object array, int64_t count) except? NULL:
    return <double *>_pointer(array, "d", 8, "float64", count)


cdef inline int64_t *as_offsets(object array, int64_t count, int64_t limit) except? NULL:
    """The count + 1 bounds of `count` groups, which never fall and lie in 0..limit."""
    if count < 0:
        raise ValueError("offsets need at least one entry")
    cdef int64_t *offsets = as_ints(array, count + 1)
    cdef int64_t i
    cdef bint wrong = offsets[0] < 0 or offsets[count] > limit
    for i in range(count):
        wrong |= offsets[i] > offsets[i + 1]
    if wrong:
        raise ValueError(f"offsets must not fall and must lie between 0 and {limit}")
    return offsets


cdef inline int64_t *as_indices(object array, int64_t count, int64_t limit) except? NULL:
    """`count` positions, each below `limit`."""
    cdef int64_t *indices = as_ints(array, count)
    cdef int64_t i
    for i in range(count):
        if not 0 <= indices[i] < limit:
            raise IndexError(f"index {indices[i]} is not between 0 and {limit - 1}")
    return indices


cdef inline int32_t *as_code_indices(object array, int64_t count, int64_t limit) except? NULL:
    """`count` 32-bit positions, each below `limit`."""
    cdef int32_t *indices = as_codes(array, count)
    cdef int32_t low = 0, high = -1
    cdef int64_t i
    for i in range(count):
        low, high = min(low, indices[i]), max(high, indices[i])
    if low < 0 or high >= limit:
        raise IndexError(f"an index is not between 0 and {limit - 1}")
    return indices


cdef inline lf_texts as_texts(object texts) except *:
    cdef lf_texts view
    view.count = len(texts.offsets) - 1
    view.data = as_bytes(texts.data, len(texts.data))
    view.offsets = as_offsets(texts.offsets, view.count, len(texts.data) - LF_SLACK)
    return view


cdef inline lf_groups as_groups(object groups, int64_t count) except *:
    cdef lf_groups view
    if len(groups.bounds) != count + 1:
        raise ValueError(f"expected {count} groups of texts, found {len(groups.bounds) - 1}")
    view.texts = as_texts(groups.texts)
    view.bounds = as_offsets(groups.bounds, count, view.texts.count)
    view.count = count
    if view.bounds[0] != 0 or view.bounds[count] != view.texts.count:
        raise ValueError("every text must belong to a group")
    return view
