/* The files of a zip or tar archive, found in one pass.
 *
 * An archive can only be read forwards, so a file that is wanted out of order costs another pass.
 * The index therefore holds the bytes of the sidecars, and those of the other files if all fit. */
#ifndef PGMB_IO_ARCHIVE_INDEX_H
#define PGMB_IO_ARCHIVE_INDEX_H

#include "io/walk.h"

typedef struct pgmb_member {
    const char *name;  /* relative, with no empty, "." or ".." part */
    size_t entry;      /* the position in the archive of the entry that has its bytes */
    size_t size;       /* SIZE_MAX if the archive does not say */
    const char *bytes; /* NULL unless they are held */
    const char *link;  /* once indexed, NULL unless it is a link to no file of the archive */
} pgmb_member;

/* A zeroed one may be freed. Once built it is read-only, and threads may share it. */
typedef struct pgmb_archive_index {
    PGMB_ARRAY(pgmb_member) members; /* in the order of a directory walk */
    bool holds_all;                  /* of the files that the filter takes */
    size_t taken_bytes;              /* held for those */
    size_t other_bytes;              /* held for names and sidecars */
    pgmb_arena taken, others;
} pgmb_archive_index;

/* The files that the filter ignores are the sidecars; a NULL filter takes every file. Those that it
 * takes are held if they fit in `room_bytes`. Fails with a bare cause. */
pgmb_status pgmb_archive_index_build(pgmb_archive_index *index, const char *path,
                                     pgmb_walk_filter *filter, size_t room_bytes, pgmb_error *err);
void pgmb_archive_index_free(pgmb_archive_index *index);

/* NULL if there is no such file. The name may have "." and ".." parts. */
const pgmb_member *pgmb_archive_index_find(const pgmb_archive_index *index, const char *name);

#endif
