/* A file of frames, each a finished group of records, in the order in which they were finished.
 *
 * Beside an output it is the journal that a later run resumes from: a frame is handed to the system
 * as soon as it is done, and has a checksum and a key. Otherwise it is a scratch file for the
 * groups that are done before their turn. Threads may share it between opening and closing. */
#ifndef PGMB_BATCH_SPOOL_H
#define PGMB_BATCH_SPOOL_H

#include "base/array.h"
#include "io/sink.h"

#include <pthread.h>

enum {
    PGMB_N_ANSWER_STATUSES = PGMB_IMPOSSIBLE + 1
};

/* The header of a frame. Its `size` bytes follow. */
typedef struct pgmb_spool_frame {
    uint64_t checksum;
    uint64_t key; /* 0 if it is of no use to a later run */
    uint64_t size;
    uint64_t counts[PGMB_N_ANSWER_STATUSES]; /* of its records, by status */
} pgmb_spool_frame;

typedef struct pgmb_spool_entry {
    uint64_t key;
    size_t offset;
} pgmb_spool_entry;

typedef struct pgmb_spool {
    char *path;     /* NULL for a scratch file */
    int descriptor; /* -1 until a scratch file is needed */
    pthread_mutex_t lock;
    size_t size;
    size_t padded_size; /* zeros, which are no sound frame, may follow up to here */
    bool has_keys;
    PGMB_ARRAY(pgmb_spool_entry) index; /* of what earlier runs left, by key */
} pgmb_spool;

#define PGMB_SCRATCH_SPOOL ((pgmb_spool){.descriptor = -1, .lock = PTHREAD_MUTEX_INITIALIZER})

/* Turns a fresh scratch spool into the journal at `path`, and locks it. Fails if another process
 * has it, if the file is something else, or if it holds work that may neither be resumed nor
 * discarded. */
pgmb_status pgmb_spool_open_journal(pgmb_spool *spool, const char *path, bool is_resuming,
                                    bool may_discard, pgmb_error *err);
/* Removes a journal that is spent. */
void pgmb_spool_close(pgmb_spool *spool, bool is_spent);

/* Sets the checksum itself. The offset of a frame is never 0. */
pgmb_status pgmb_spool_append(pgmb_spool *spool, pgmb_spool_frame frame, const void *bytes,
                              size_t *offset, pgmb_error *err);
/* Reads a frame's header and, unless `bytes` is NULL, replaces those by its content. */
pgmb_status pgmb_spool_read(const pgmb_spool *spool, size_t offset, pgmb_spool_frame *frame,
                            pgmb_sink *bytes, pgmb_error *err);

/* The offset of an indexed frame with the key, or 0. */
size_t pgmb_spool_find(const pgmb_spool *spool, uint64_t key);
/* Before threads share the spool: indexes the frames that have been appended. */
pgmb_status pgmb_spool_reindex(pgmb_spool *spool, pgmb_error *err);

#endif
