/* The runner's inner half: from some cases of one model to a piece of output. */
#ifndef PGMB_BATCH_UNIT_H
#define PGMB_BATCH_UNIT_H

#include "batch/outlet.h"
#include "batch/problem.h"
#include "batch/runner.h"

/* What one thread reuses from unit to unit. */
typedef struct pgmb_worker {
    pgmb_workspace workspace;
    pgmb_arena arena;
    pgmb_piece piece;
    pgmb_sink packed;
} pgmb_worker;

/* What the units of one model share. */
typedef struct pgmb_model_run {
    const pgmb_run_plan *plan;
    pgmb_outlet *outlet;
    pgmb_problem problem;
    pgmb_record record; /* all that its records have in common */
    uint64_t hash;

    atomic_size_t n_answers;
    atomic_bool has_met_limit; /* some case timed out, or was too large */
} pgmb_model_run;

typedef struct pgmb_unit {
    pgmb_place place;
    size_t first_case;
    size_t n_cases;
} pgmb_unit;

/* Answers the cases, or finds them answered, and hands the piece to the outlet. A failure is one of
 * the output, and ends the run; so does PGMB_TIMEOUT, for a batch that is cancelled. */
pgmb_status pgmb_unit_run(pgmb_worker *worker, pgmb_model_run *model, pgmb_unit unit,
                          pgmb_error *err);
/* The same for cases that have failed already, with the cause that `err` holds. */
pgmb_status pgmb_unit_fail(pgmb_worker *worker, pgmb_model_run *model, pgmb_unit unit,
                           pgmb_status status, pgmb_error *err);

/* Leaves it empty, and fit for use. */
void pgmb_worker_release(pgmb_worker *worker);

#endif
