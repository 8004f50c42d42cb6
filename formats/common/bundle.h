/* Our HDF5 file of many named models. */
#ifndef PGMB_FORMATS_COMMON_BUNDLE_H
#define PGMB_FORMATS_COMMON_BUNDLE_H

#include "formats/common/load.h"

typedef struct pgmb_bundle pgmb_bundle;

/* Sets *bundle to NULL, and succeeds, for any path that is not a regular file holding a bundle (a
 * single model's HDF5 file is not one): pgmb_load takes those. That costs a few system calls. */
pgmb_status pgmb_bundle_open(const char *path, pgmb_bundle **bundle, pgmb_error *err);
void pgmb_bundle_close(pgmb_bundle *bundle);

/* Any number of threads may call these four at once. */
size_t pgmb_bundle_count(const pgmb_bundle *bundle);
/* Lent. The names are distinct, but otherwise any text: do not trust one as a path. */
const char *pgmb_bundle_name(const pgmb_bundle *bundle, size_t index);
/* Of its numbers and names, once decoded. */
size_t pgmb_bundle_member_bytes(const pgmb_bundle *bundle, size_t index);
/* As pgmb_load. A member's query counts as a sidecar. */
pgmb_status pgmb_bundle_load(const pgmb_bundle *bundle, size_t index,
                             const pgmb_load_options *options, pgmb_loaded *loaded,
                             pgmb_error *err);

/* Writes a bundle in flat memory. One thread uses it at a time. */
typedef struct pgmb_bundle_writer pgmb_bundle_writer;

pgmb_status pgmb_bundle_writer_new(const char *path, pgmb_bundle_writer **writer, pgmb_error *err);
/* Copies the model. The caller keeps the names distinct. `query` may be zeroed. */
pgmb_status pgmb_bundle_add(pgmb_bundle_writer *writer, const char *name, const pgmb_model *model,
                            pgmb_indices query, pgmb_error *err);
/* The file appears only now. Free the writer afterwards, as also to abandon it. */
pgmb_status pgmb_bundle_commit(pgmb_bundle_writer *writer, pgmb_error *err);
void pgmb_bundle_writer_free(pgmb_bundle_writer *writer);

#endif
