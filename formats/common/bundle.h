/* Our HDF5 file of many named models: what pgmbatch_batch.h leaves out. */
#ifndef PGMB_FORMATS_COMMON_BUNDLE_H
#define PGMB_FORMATS_COMMON_BUNDLE_H

#include "formats/common/load.h"
#include "pgmbatch_batch.h"

/* Any number of threads may call these two at once. */

/* Of its numbers and names, once decoded. */
size_t pgmb_bundle_member_bytes(const pgmb_bundle *bundle, size_t index);
/* As pgmb_load. A member's query counts as a sidecar. */
pgmb_status pgmb_bundle_load(const pgmb_bundle *bundle, size_t index,
                             const pgmb_load_options *options, pgmb_loaded *loaded,
                             pgmb_error *err);

pgmb_status pgmb_bundle_writer_new(const char *path, pgmb_bundle_writer **writer, pgmb_error *err);
/* Copies the model. The caller keeps the names distinct. `query` may be zeroed. */
pgmb_status pgmb_bundle_add(pgmb_bundle_writer *writer, const char *name, const pgmb_model *model,
                            pgmb_indices query, pgmb_error *err);

#endif
