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


cdef enum:
    F_MEASURE_KIND = -1  # beside those of lf_formula
    MOST_TERMS = 8


cdef struct CompiledTerm:
    int kind
    int64_t start, width
    double weight, offset, beta


cdef struct Formula:
    int64_t count
    CompiledTerm terms[MOST_TERMS]


cdef inline Formula as_formula(object terms, int64_t width) except *:
    """From the `Term`s of formula.pyx, for a metric with `width` statistics."""
    cdef Formula formula
    formula.count = 0
    if len(terms) > MOST_TERMS or width > LF_MAX_STATISTICS:
        raise ValueError(f"a metric has at most {MOST_TERMS} terms and {LF_MAX_STATISTICS} statistics")
    for term in terms:
        if not 0 <= term.start <= term.start + term.width <= width:
            raise ValueError("a term lies outside the statistics")
        formula.terms[formula.count] = CompiledTerm(
            term.kind, term.start, term.width or width, term.weight, term.offset, term.beta
        )
        formula.count += 1
    return formula


cdef inline bint is_bleu(const Formula *formula) noexcept nogil:
    """Whether it is unsmoothed BLEU alone, for which tuners have short cuts."""
    cdef const CompiledTerm *term = &formula.terms[0]
    return formula.count == 1 and term.kind == LF_BLEU and term.start == 0 and term.weight == 1 and term.offset == 0


cdef inline double f_measure(const double *s, double beta) noexcept nogil:
    """100 (1 + beta^2) P R / (beta^2 P + R), from the correct, the proposed and the gold edits."""
    cdef double precision = s[0] / s[1] if s[1] else 1, recall = s[0] / s[2] if s[2] else 1
    cdef double denominator = beta * beta * precision + recall
    return 100 * (1 + beta * beta) * precision * recall / denominator if denominator else 0


cdef inline double formula_value(const Formula *formula, const double *s) noexcept nogil:
    cdef const CompiledTerm *term
    cdef double total = 0, value
    cdef int64_t k
    for k in range(formula.count):
        term = &formula.terms[k]
        if term.kind == F_MEASURE_KIND:
            value = f_measure(s + term.start, term.beta)
        else:
            value = lf_value(<lf_formula>term.kind, s + term.start, term.width)
        total += term.offset + term.weight * value
    return total
