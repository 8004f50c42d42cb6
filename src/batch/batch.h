/* What all the threads of `run` or `info` share. */
#ifndef PGMB_BATCH_BATCH_H
#define PGMB_BATCH_BATCH_H

#include "batch/inputs.h"
#include "batch/memory.h"
#include "batch/settings.h"
#include "infer/infer.h"

typedef struct pgmb_batch {
    pgmb_settings settings;
    atomic_bool cancelled; /* a signal handler may set it */
    pgmb_inputs inputs;
    pgmb_pairing pairing;
    pgmb_input evidence;
    pgmb_input skeleton;
    pgmb_csv cases;
    pgmb_sample_file samples;
    pgmb_memory memory;
    pgmb_plan_cache *plans;
} pgmb_batch;

/* Given a batch that is zeroed but for its checked settings, finds the models and reads the files
 * that serve them all. Close it even after a failure. */
pgmb_status pgmb_batch_open(pgmb_batch *batch, char *const *roots, size_t n_roots, pgmb_error *err);
void pgmb_batch_close(pgmb_batch *batch);

bool pgmb_batch_is_cancelled(const pgmb_batch *batch);

/* For when no file turned out to hold a model. */
pgmb_status pgmb_batch_fail_empty(const pgmb_batch *batch, pgmb_error *err);

#endif
