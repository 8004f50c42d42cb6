/* Making the files beside a model that is being saved agree with it. */
#ifndef PGMB_FORMATS_COMMON_SAVE_SIDECARS_H
#define PGMB_FORMATS_COMMON_SAVE_SIDECARS_H

#include "formats/common/save.h"
#include "formats/common/sidecar.h"
#include "io/sink.h"

/* Whether the model has something of this kind, for which the format has no room. */
bool pgmb_goes_beside(const pgmb_model *model, const pgmb_save_options *options,
                      pgmb_sidecar sidecar);

enum {
    PGMB_N_SIDECARS = 3
};

/* A zeroed one changes nothing, and may be freed. */
typedef struct pgmb_sidecar_changes {
    const char *model_path;
    const pgmb_format *format;
    int n_own_places;                 /* these serve no other model */
    unsigned stale;                   /* of pgmb_sidecar: those that are in place, and must go */
    unsigned changed;                 /* of pgmb_sidecar */
    pgmb_sink files[PGMB_N_SIDECARS]; /* sidecar 1 << i; not open if there is to be none */
} pgmb_sidecar_changes;

/* Fails, without `force`, if a sidecar that is in place says something else than the model would.
 * The options name a format. */
pgmb_status pgmb_sidecars_check(const pgmb_model *model, const char *model_path,
                                const pgmb_save_options *options, pgmb_error *err);
/* Does the same, and writes the new sidecars under temporary names. One that says the same is left
 * alone. */
pgmb_status pgmb_sidecars_prepare(pgmb_sidecar_changes *changes, const pgmb_model *model,
                                  const char *model_path, const pgmb_save_options *options,
                                  pgmb_error *err);
/* Gives them their names, and removes the stale ones. */
pgmb_status pgmb_sidecars_commit(pgmb_sidecar_changes *changes, pgmb_error *err);
void pgmb_sidecars_free(pgmb_sidecar_changes *changes);

#endif
