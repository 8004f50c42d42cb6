/* The runner's inner half: from a group of one model's cases to a piece of output. */
#ifndef PGMB_BATCH_CASE_GROUP_H
#define PGMB_BATCH_CASE_GROUP_H

#include "batch/item.h"
#include "batch/reorder.h"
#include "batch/runner.h"
#include "batch/scoring.h"

/* What one thread reuses from group to group. */
typedef struct pgmb_worker {
    pgmb_workspace workspace;
    pgmb_arena arena;
    pgmb_piece piece;
    pgmb_sink packed;
} pgmb_worker;

/* What the groups of one model share. */
typedef struct pgmb_model_run {
    const pgmb_run_plan *plan;
    pgmb_reorder_buffer *reorder;
    pgmb_batch_item item;
    pgmb_record record; /* all that its records have in common */
    uint64_t hash;
    pgmb_scoring scoring;

    atomic_size_t n_answers;
    atomic_bool has_met_limit; /* some case timed out, or was too large */
} pgmb_model_run;

typedef struct pgmb_case_group {
    pgmb_place place;
    size_t first_case;
    size_t n_cases;
} pgmb_case_group;

/* Answers the cases, or finds them answered, and hands the piece to the reorder buffer. A failure
 * is one of the output, and ends the run; so does PGMB_TIMEOUT, for a batch that is cancelled. */
pgmb_status pgmb_group_run(pgmb_worker *worker, pgmb_model_run *model, pgmb_case_group group,
                           pgmb_error *err);
/* The same for cases that have failed already, with the cause that `err` holds. */
pgmb_status pgmb_group_fail(pgmb_worker *worker, pgmb_model_run *model, pgmb_case_group group,
                            pgmb_status status, pgmb_error *err);

/* Leaves it empty, and fit for use. */
void pgmb_worker_release(pgmb_worker *worker);

#endif
