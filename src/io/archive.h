/* Zip and tar files as directories: "set.zip/sub/a.uai" is a path like any other. Nothing is
 * unpacked to disk. Any thread may call these functions. */
#ifndef PGMB_IO_ARCHIVE_H
#define PGMB_IO_ARCHIVE_H

#include "io/archive_index.h"
#include "io/stream.h"

/* The process has one of these for each archive that is open, however many paths lead to it. */
typedef struct pgmb_archive pgmb_archive;

/* The length of the start of the path that names an archive, which may be all of it; or 0. */
size_t pgmb_archive_path_length(const char *path);

/* Opens the archive that the path names or leads into. For the filter, see archive_index.h. Fails
 * with a bare cause. */
pgmb_status pgmb_archive_open(const char *path, pgmb_walk_filter *filter, pgmb_archive **archive,
                              pgmb_error *err);
void pgmb_archive_close(pgmb_archive *archive);
const pgmb_archive_index *pgmb_archive_contents(const pgmb_archive *archive);

/* These two take a path that leads into an archive. */

/* False if there is no such file. The size is 0 if the archive does not say. */
bool pgmb_member_size(const char *path, size_t *size);
/* Fails with a bare cause. */
pgmb_status pgmb_member_open(const char *path, const pgmb_deadline *deadline,
                             pgmb_supplier *supplier, pgmb_error *err);

#endif
