/* What a user asks of a batch. */
#ifndef PGMB_BATCH_SETTINGS_H
#define PGMB_BATCH_SETTINGS_H

#include "formats/common/load.h"
#include "solver/csv_cases.h"

typedef struct pgmb_settings {
    /* Its limit of memory is for the whole process, and its timeout for each model. */
    pgmb_solver_options solver;
    pgmb_load_options load;
    size_t repeats; /* at least 1 */

    /* Any of these may be NULL. */
    const struct pgmb_stand_in *stand_in;
    const char *evidence_path;
    const char *evidence_directory;
    const char *cases_path;
    const char *samples_path;
    const char *skeleton_path;
    pgmb_column_options columns;
    bool no_evidence;

    const pgmb_cancellation *cancellation; /* or NULL */
    bool owns_process;                     /* and so may tune malloc */
} pgmb_settings;

/* Completes the settings, and checks them and that `output`, which may be NULL, replaces none of
 * the inputs. A failure is bad usage. */
pgmb_status pgmb_settings_check(pgmb_settings *settings, char *const *roots, size_t n_roots,
                                const char *output, pgmb_error *err);

#endif
