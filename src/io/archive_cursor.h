/* One pass through a zip or tar file, by libarchive. One thread uses a cursor at a time. */
#ifndef PGMB_IO_ARCHIVE_CURSOR_H
#define PGMB_IO_ARCHIVE_CURSOR_H

#include "pgmbatch.h"

typedef struct pgmb_archive_cursor pgmb_archive_cursor;

/* What an entry says of itself. The texts last until the cursor moves. */
typedef struct pgmb_archive_header {
    const char *name; /* NULL past the last entry */
    const char *link; /* where a link leads, or NULL */
    bool is_symbolic; /* the link is then relative to the entry's directory, not to the top */
    bool is_file;     /* or a link; not a directory or a device */
    size_t size;      /* SIZE_MAX if it does not say */
} pgmb_archive_header;

/* All of these fail with a bare cause. Close the cursor even if it fails to open. */
pgmb_status pgmb_archive_cursor_open(const char *path, pgmb_archive_cursor **cursor,
                                     pgmb_error *err);
void pgmb_archive_cursor_close(pgmb_archive_cursor *cursor);

/* Moves to the next entry. Past the last, it has verified the checksum of a compressed file. */
pgmb_status pgmb_archive_cursor_next(pgmb_archive_cursor *cursor, pgmb_archive_header *header,
                                     pgmb_error *err);
/* How many entries it has reached: the index of the next. */
size_t pgmb_archive_cursor_position(const pgmb_archive_cursor *cursor);
/* Reads on in the current entry. Gives no bytes at its end. */
pgmb_status pgmb_archive_cursor_read(pgmb_archive_cursor *cursor, char *room, size_t size,
                                     size_t *n_read, pgmb_error *err);

#endif
