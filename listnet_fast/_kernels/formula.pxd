from libc.stdint cimport int64_t


cdef extern from "formula.h" nogil:
    enum: LF_MAX_STATISTICS

    ctypedef enum lf_formula:
        LF_BLEU
        LF_BLEU_PLUS_ONE
        LF_BLEU_MOSES
        LF_MEAN
        LF_CHRF
        LF_ERROR_RATE

    double lf_value(lf_formula formula, const double *s, int64_t width)
