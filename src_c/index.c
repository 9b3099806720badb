#define _XOPEN_SOURCE 700
#include "index.h"

#include <errno.h>
#include <unistd.h>

#include "records.h"

enum { WINDOW = 128 << 10 }; /* small enough to be scanned while it is still in cache */

/* Reads until `size` bytes are in or the file ends. Returns how many, or -1. */
static int64_t read_at(int file, uint8_t *out, int64_t size, int64_t offset) {
    int64_t done = 0;
    while (done < size) {
        ssize_t got = pread(file, out + done, (size_t)(size - done), (off_t)(offset + done));
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return -1;
        if (got > 0) done += got;
    }
    return done;
}

typedef struct {
    lf_names *ids;
    lf_index *index;
    lf_buffer scratch;
    uint8_t lead[16 + LF_SLACK]; /* how the last line began, up to the end of its first separator */
    uint32_t lead_mask;          /* its bytes; 0 if it is too long to keep */
} scanner;

static lf_fault add_line(scanner *s, const uint8_t *start, const uint8_t *end, int64_t offset) {
    lf_index *index = s->index;
    lf_style style = (lf_style)index->style;
    lf_span key;
    int64_t count;
    lf_fault fault = lf_identify(style, (lf_span){start, end}, &s->scratch, &key, &count);
    if (fault) {
        index->faulty_size = end - start < (int64_t)sizeof index->faulty ? end - start : (int64_t)sizeof index->faulty;
        memcpy(index->faulty, start, (size_t)index->faulty_size);
    }
    if (fault || !count) return fault;
    int64_t id = lf_is_counted(style) ? index->before++ / index->per_source : lf_names_add(s->ids, key.start, key.end - key.start);
    if (id < 0) return id == LF_NAMES_FULL ? LF_TOO_MANY_NAMES : LF_NO_MEMORY;
    lf_run *runs = lf_reserve(&index->runs, (size_t)(index->count + 1) * sizeof *runs);
    if (!runs) return LF_NO_MEMORY;
    if (!index->count || runs[index->count - 1].id != id) runs[index->count++] = (lf_run){id, offset, index->lines, 0};
    runs[index->count - 1].rows += count;
    if (style != LF_BARS) return LF_FINE;
    const uint8_t *bar = key.end;
    while (*bar != '|') bar++;
    memcpy(s->lead, start, 16);
    s->lead_mask = bar + 3 - start <= 16 ? (uint32_t)lf_low_bits(bar + 3 - start) : 0;
    return LF_FINE;
}

static lf_fault scan(scanner *s, int file, int64_t first, int64_t last, lf_buffer *window) {
    /* From the byte before the range, the first line feed ends a line that is not ours. */
    int64_t offset = first - (first > 0), size = WINDOW;
    int foreign = first > 0;
    while (offset < last) {
        uint8_t *data = lf_reserve(window, (size_t)size + 1);
        if (!data) return LF_NO_MEMORY;
        int64_t got = read_at(file, data, size, offset);
        if (got <= 0) return got ? LF_READ_FAILED : LF_FILE_CHANGED;
        if (got < size) data[got++] = '\n';
        const uint8_t *p = data, *end;
        for (; offset + (p - data) < last && (end = memchr(p, '\n', (size_t)(data + got - p))); p = end + 1) {
            lf_fault fault;
            if (foreign) {
                foreign = 0;
                continue;
            }
            if (s->lead_mask && !(lf_mask16(lf_load16(p) != lf_load16(s->lead)) & s->lead_mask) && end - p >= __builtin_ctz(~s->lead_mask))
                ((lf_run *)s->index->runs.data)[s->index->count - 1].rows++;
            else if ((fault = add_line(s, p, end, offset + (p - data))))
                return fault;
            s->index->lines++;
        }
        if (foreign) p = data + got;
        if (p == data && size > LF_MAX_LINE) return LF_LINE_TOO_LONG;
        if (p == data) size = 2 * size < LF_MAX_LINE ? 2 * size : LF_MAX_LINE + 1;
        offset += p - data;
    }
    return LF_FINE;
}

lf_fault lf_scan(int file, int64_t first, int64_t last, lf_names *ids, lf_index *index) {
    scanner s = {.ids = ids, .index = index};
    lf_buffer window = {0};
    lf_fault fault = scan(&s, file, first, last, &window);
    free(window.data), free(s.scratch.data);
    return fault;
}

lf_fault lf_read_extents(int64_t count, const int64_t *files, const int64_t *offsets, const int64_t *sizes, uint8_t *out) {
    for (int64_t i = 0, next; i < count; i = next) {
        int64_t size = sizes[i];
        for (next = i + 1; next < count && files[next] == files[i] && offsets[next] == offsets[i] + size; next++)
            size += sizes[next];
        int64_t got = read_at((int)files[i], out, size, offsets[i]);
        if (got < 0) return LF_READ_FAILED;
        if (got < size - 1) return LF_FILE_CHANGED;
        if (got < size) out[got] = '\n';
        out += size;
    }
    return LF_FINE;
}

lf_fault lf_cut_run(int64_t file, lf_style style, lf_extent *run, int64_t wanted, lf_buffer *window, lf_buffer *scratch) {
    if (run->rows <= (wanted ? wanted : 1)) return LF_FINE;
    for (int64_t size = run->size / run->rows * (wanted + 2) + 64;; size *= 2) {
        if (size > run->size) size = run->size;
        int64_t offset = wanted ? run->offset : run->offset + run->size - size, rows = 0;
        uint8_t *data = lf_reserve(window, (size_t)size);
        lf_fault fault = data ? lf_read_extents(1, &file, &offset, &size, data) : LF_NO_MEMORY;
        if (fault) return fault;
        lf_extent last = {0, 0, 0};
        for (const uint8_t *p = data, *end; (end = memchr(p, '\n', (size_t)(data + size - p))); p = end + 1) {
            lf_span id;
            int64_t count;
            if (p == data && offset > run->offset) continue; /* the window starts within this line */
            if (lf_identify(style, (lf_span){p, end}, scratch, &id, &count)) return LF_FILE_CHANGED;
            if (!count) continue;
            if (wanted && rows >= wanted) return *run = (lf_extent){offset, p - data, rows}, LF_FINE;
            rows += count;
            last = (lf_extent){offset + (p - data), size - (p - data), count};
        }
        if (!wanted && last.rows) return *run = last, LF_FINE;
        if (size == run->size) return LF_FINE;
    }
}
