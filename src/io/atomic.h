/* A file that appears under its name only when it is complete. */
#ifndef PGMB_IO_ATOMIC_H
#define PGMB_IO_ATOMIC_H

#include "pgmbatch.h"

/* A zeroed one may be discarded. */
typedef struct pgmb_atomic_file {
    char *name; /* for messages */
    char *final_path;
    /* A fresh file beside the final one. NULL for stdout, a device or a FIFO: those are written in
     * place and never replaced. */
    char *temporary_path;
    int descriptor;
} pgmb_atomic_file;

/* "-" is stdout. Write to the descriptor, or have a library reopen the temporary path. A symbolic
 * link is followed, and a replaced file's permissions are kept. */
pgmb_status pgmb_atomic_open(pgmb_atomic_file *file, const char *path, pgmb_error *err);
/* Syncs, closes and renames; on failure, discards. Either way the struct is zeroed. */
pgmb_status pgmb_atomic_commit(pgmb_atomic_file *file, pgmb_error *err);
void pgmb_atomic_discard(pgmb_atomic_file *file);

/* Removes the temporary files that killed processes left on their way to this path. The caller must
 * know that no other process is writing it. */
void pgmb_atomic_remove_stale(const char *path);

/* Sets the disk to work on what has been written, so that committing has little left to wait for.
 */
void pgmb_atomic_write_back(const pgmb_atomic_file *file);

#endif
