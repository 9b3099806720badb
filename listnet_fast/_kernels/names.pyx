"""A table that numbers strings. Like `parsing`, this module loads without NumPy."""

from libc.string cimport memcpy

from .checked cimport *

from ..errors import InputError

MAX_NAMES = LF_MAX_NAMES


cdef object copy_of(const void *data, int64_t count, object dtype):
    """A new array that holds `count` values from C memory."""
    import numpy as np
    array = np.empty(count, dtype)
    if count:
        memcpy(as_bytes(array.view(np.uint8), 0), data, array.nbytes)
    return array


cdef class Names:
    def __dealloc__(self):
        lf_names_free(&self.table)

    def __len__(self):
        return self.table.count

    def add(self, texts):
        import numpy as np
        cdef lf_texts names = as_texts(texts)
        numbers = np.empty(names.count, np.int32)
        cdef int32_t *out = as_codes(numbers, 0)
        cdef int32_t number = 0
        cdef int64_t i
        with nogil:
            for i in range(names.count):
                out[i] = number = lf_names_add(&self.table, names.data + names.offsets[i], names.offsets[i + 1] - names.offsets[i])
                if number < 0:
                    break
        if number == LF_NAMES_FULL:
            raise InputError(f"there are more than {MAX_NAMES:,} distinct names, which is the limit")
        if number < 0:
            raise MemoryError
        return numbers

    def find(self, texts):
        import numpy as np
        cdef lf_texts names = as_texts(texts)
        numbers = np.empty(names.count, np.int32)
        cdef int32_t *out = as_codes(numbers, 0)
        cdef int64_t i
        with nogil:
            for i in range(names.count):
                out[i] = lf_names_find(&self.table, names.data + names.offsets[i], names.offsets[i + 1] - names.offsets[i])
        return numbers

    def texts(self):
        import numpy as np
        from .._support.texts import Texts
        if not self.table.count:
            return Texts.of([])
        offsets = copy_of(self.table.offsets.data, self.table.count + 1, np.int64)
        return Texts(copy_of(self.table.data.data, offsets[self.table.count] + LF_SLACK, np.uint8), offsets)
