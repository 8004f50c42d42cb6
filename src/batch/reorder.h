/* Takes pieces of output in any order, and writes them in input order. Thread-safe.
 *
 * A piece that comes before its turn waits in the spool. Whichever thread brings the piece that is
 * due also writes those that were waiting for it, while the others go on working. */
#ifndef PGMB_BATCH_REORDER_H
#define PGMB_BATCH_REORDER_H

#include "batch/spool.h"
#include "results/writer.h"

/* Every model has parts 0, 1, ..., at least one. */
typedef struct pgmb_place {
    size_t model;
    uint32_t part;
    bool is_last;
} pgmb_place;

typedef struct pgmb_waiting_piece {
    pgmb_place place;
    size_t offset; /* in the spool; 0 for no bytes */
} pgmb_waiting_piece;

/* Set the first three members, and zero the rest. It borrows the spool and the writer. */
typedef struct pgmb_reorder_buffer {
    pgmb_spool *spool;
    pgmb_result_writer *writer;
    pthread_mutex_t lock;

    pgmb_place due;
    bool is_writing;
    PGMB_ARRAY(pgmb_waiting_piece) waiting; /* a heap */
    pgmb_sink buffer;
} pgmb_reorder_buffer;

/* A new piece. After a failure of either function, nothing more is written. */
pgmb_status pgmb_reorder_put(pgmb_reorder_buffer *reorder, pgmb_place place, pgmb_spool_frame frame,
                             const void *bytes, pgmb_error *err);
/* A piece that is in the spool; or, with offset 0, an empty one. */
pgmb_status pgmb_reorder_put_spooled(pgmb_reorder_buffer *reorder, pgmb_place place, size_t offset,
                                     pgmb_error *err);
void pgmb_reorder_free(pgmb_reorder_buffer *reorder);

#endif
