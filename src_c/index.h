/* Finds where each list's lines lie in a file, and reads them back. */
#ifndef LF_INDEX_H
#define LF_INDEX_H

#include "lines.h"
#include "names.h"

/* Consecutive lines with one id. `line` counts from 0 at the first line of the scanned range. */
typedef struct { int64_t id, offset, line, rows; } lf_run;

/* Set the first three members and zero the rest. */
typedef struct {
    int64_t style;
    int64_t per_source, before; /* for counted lines: how many make a list, and how many have gone by */
    lf_buffer runs;
    int64_t count;
    int64_t lines; /* the lines scanned; after a fault, those before it */
    int64_t faulty_size;
    char faulty[200]; /* how the line with the fault starts */
} lf_index;

/* Scans the lines that start in bytes first .. last - 1 of a file, numbering ids in `ids`.
   The id of a counted line is the position of its list. */
lf_fault lf_scan(int file, int64_t first, int64_t last, lf_names *ids, lf_index *index);

/* Reads `count` extents of files end to end into `out`. An extent that passes the end of its file
   by one byte gets a line feed there. */
lf_fault lf_read_extents(int64_t count, const int64_t *files, const int64_t *offsets, const int64_t *sizes, uint8_t *out);

/* Some whole lines of a file, and the number of hypotheses on them. */
typedef struct { int64_t offset, size, rows; } lf_extent;

/* Shortens a run to its first `wanted` hypotheses or, if `wanted` is 0, to its last one. A line that
   holds several stays whole. Start `window` and `scratch` from all zeros, and free them at the end. */
lf_fault lf_cut_run(int64_t file, lf_style style, lf_extent *run, int64_t wanted, lf_buffer *window, lf_buffer *scratch);

#endif
