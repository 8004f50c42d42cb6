/* Sidecars that lie apart from their models, as in uai/x.uai and evid/x.uai.evid. Those of a
 * directory of evidence are paired with models by name. Any other makes the model of its name fail,
 * which would otherwise go without it unseen. */
#ifndef PGMB_BATCH_PAIRING_H
#define PGMB_BATCH_PAIRING_H

#include "formats/common/bundle.h"
#include "io/walk.h"

/* Sorted by kind, name and directory. */
typedef PGMB_ARRAY(struct pgmb_named_sidecar) pgmb_sidecar_list;

/* A zeroed one pairs nothing, and may be freed. Once open it is read-only, and threads may share
 * it. */
typedef struct pgmb_pairing {
    pgmb_sidecar_list strays; /* among the inputs, with no model beside them */

    const char *directory; /* of evidence, or NULL */
    pgmb_listing listing;  /* of that */
    pgmb_sidecar_list evidence;
    pgmb_sidecar_list loose; /* those whose subdirectory is no model's */
} pgmb_pairing;

/* Borrows from the listing of the models. `sidecars` are the kinds that the models will need.
 * `directory` may be NULL; it is a failure if nothing in it has a model's name. */
pgmb_status pgmb_pairing_open(pgmb_pairing *pairing, const pgmb_listing *models, unsigned sidecars,
                              const char *directory, pgmb_error *err);
void pgmb_pairing_free(pgmb_pairing *pairing);

/* As pgmb_load; or, given a bundle at that path, as pgmb_bundle_load. */
pgmb_status pgmb_pairing_load(const pgmb_pairing *pairing, const char *path,
                              const pgmb_bundle *bundle, size_t member,
                              const pgmb_load_options *options, pgmb_loaded *loaded,
                              pgmb_error *err);

#endif
