/* Buffered output to memory, a file or stdout. pgmbatch_format.h has the functions that write.
 * One thread uses a sink at a time. */
#ifndef PGMB_IO_SINK_H
#define PGMB_IO_SINK_H

#include "base/deadline.h"
#include "io/atomic.h"
#include "io/compression.h"

#include <errno.h>

/* A zeroed sink collects in memory: take `bytes` and `size`, and set `size` to 0 to reuse it. */
struct pgmb_sink {
    char *bytes;
    size_t size;
    size_t capacity;
    size_t flushed_size; /* bytes that came before those in the buffer */
    int failure;         /* the errno of the first failure; what is written after it is lost */
    pgmb_compression compression;
    bool has_flushed;
    pgmb_atomic_file file;
    const pgmb_deadline *deadline; /* for pgmb_sink_goes_on; may be NULL */
    size_t size_at_last_look;
};

/* Starts an atomic file, or stdout for "-". End it with pgmb_sink_commit or pgmb_sink_free. */
pgmb_status pgmb_sink_open(pgmb_sink *sink, const char *path, pgmb_compression compression,
                           pgmb_error *err);
/* Hands what is buffered to the system. Does nothing to a sink in memory. */
void pgmb_sink_flush(pgmb_sink *sink);
/* PGMB_ERROR or PGMB_NO_MEMORY if a write has failed. */
pgmb_status pgmb_sink_check(const pgmb_sink *sink, pgmb_error *err);
/* Gives the file its name, unless a write has failed. Frees the sink either way. */
pgmb_status pgmb_sink_commit(pgmb_sink *sink, pgmb_error *err);
/* Removes an uncommitted file, and leaves the sink zeroed. */
void pgmb_sink_free(pgmb_sink *sink);

/* Room for `size` more bytes, or NULL on failure. Add what you fill to sink->size. */
char *pgmb_sink_reserve(pgmb_sink *sink, size_t size);

/* For long loops: false once the sink has failed. It looks at its deadline after every few
 * megabytes, so a short text is never cut off, and fails with ETIMEDOUT if that has passed. */
static inline bool pgmb_sink_goes_on(pgmb_sink *sink)
{
    const size_t bytes_per_look = 4 << 20;
    if (sink->size >= sink->size_at_last_look + bytes_per_look) {
        sink->size_at_last_look = sink->size;
        if (!sink->failure && pgmb_deadline_passed(sink->deadline))
            sink->failure = ETIMEDOUT;
    }
    return !sink->failure;
}

static inline void pgmb_sink_char(pgmb_sink *sink, char byte)
{
    if (sink->size < sink->capacity || pgmb_sink_reserve(sink, 1))
        sink->bytes[sink->size++] = byte;
}

/* Lists, with `separator` between the items. */
void pgmb_sink_doubles(pgmb_sink *sink, const double *values, size_t count, const char *separator);
void pgmb_sink_indices(pgmb_sink *sink, const uint32_t *values, size_t count,
                       const char *separator);

#endif
