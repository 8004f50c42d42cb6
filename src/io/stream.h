/* Reading bytes in order, through any compression, which is recognised by content. This is the only
 * place that decompresses. One thread uses a stream at a time. */
#ifndef PGMB_IO_STREAM_H
#define PGMB_IO_STREAM_H

#include "base/deadline.h"
#include "pgmbatch.h"

typedef struct pgmb_stream pgmb_stream;

/* Where the bytes come from, as they are stored. */
typedef struct pgmb_supplier {
    /* Gives at least one byte, unless there are no more. Fails with a bare cause. */
    pgmb_status (*read)(void *context, char *room, size_t size, size_t *n_read, pgmb_error *err);
    void (*close)(void *context);
    void *context;
} pgmb_supplier;

/* These three fail only if memory runs out. They take over the supplier or descriptor even then,
 * and borrow the bytes and the deadline, which may be NULL. */
pgmb_status pgmb_stream_from_supplier(pgmb_supplier supplier, const pgmb_deadline *deadline,
                                      pgmb_stream **stream, pgmb_error *err);
pgmb_status pgmb_stream_from_descriptor(int descriptor, const pgmb_deadline *deadline,
                                        pgmb_stream **stream, pgmb_error *err);
pgmb_status pgmb_stream_from_memory(const char *bytes, size_t size, const pgmb_deadline *deadline,
                                    pgmb_stream **stream, pgmb_error *err);
void pgmb_stream_close(pgmb_stream *stream);

/* Fills the room, unless the stream ends first. Fails with a bare cause. */
pgmb_status pgmb_stream_read(pgmb_stream *stream, char *room, size_t size, size_t *n_read,
                             pgmb_error *err);
/* After a read: whether there was not a byte, even before decompression. */
bool pgmb_stream_is_empty(const pgmb_stream *stream);

#endif
