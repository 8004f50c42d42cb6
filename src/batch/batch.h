/* What all the threads of `run` or `info` share. */
#ifndef PGMB_BATCH_BATCH_H
#define PGMB_BATCH_BATCH_H

#include "batch/inputs.h"
#include "batch/memory.h"
#include "infer/infer.h"
#include "solver/csv_cases.h"

/* What the user asked for. */
typedef struct pgmb_settings {
    /* Its limit of memory is for the whole process, and its timeout for each model. */
    pgmb_solver_options solver;
    pgmb_load_options load;
    size_t repeats; /* at least 1 */

    /* Any of these may be NULL. */
    const char *evidence_path;
    const char *evidence_directory;
    const char *cases_path;
    const char *samples_path;
    const char *skeleton_path;
    pgmb_column_options columns;
    bool no_evidence;
} pgmb_settings;

typedef struct pgmb_batch {
    pgmb_settings settings; /* once it is open, with the defaults filled in */
    atomic_bool cancelled;  /* a signal handler may set it */
    pgmb_inputs inputs;
    pgmb_pairing pairing;
    pgmb_input evidence;
    pgmb_input skeleton;
    pgmb_csv cases;
    pgmb_sample_file samples;
    pgmb_memory memory;
    pgmb_plan_cache *plans;
} pgmb_batch;

/* Given a batch that is zeroed but for its settings, finds the models and reads the files that
 * serve them all. Close it even after a failure. */
pgmb_status pgmb_batch_open(pgmb_batch *batch, char *const *roots, size_t n_roots, pgmb_error *err);
void pgmb_batch_close(pgmb_batch *batch);

/* For when no file turned out to hold a model. */
pgmb_status pgmb_batch_fail_empty(const pgmb_batch *batch, pgmb_error *err);

#endif
