/* Answering a whole batch on a team of threads. */
#ifndef PGMB_BATCH_RUNNER_H
#define PGMB_BATCH_RUNNER_H

#include "batch/batch.h"
#include "batch/run_plan.h"

/* How a run that failed was left. */
typedef struct pgmb_run_ending {
    bool is_resumable; /* the journal holds finished work */
    bool is_withheld;  /* every record was made, but they would have replaced better ones */
    int write_error;   /* the errno with which a stream failed, or 0 */
} pgmb_run_ending;

/* Writes the records, and gives the output its name. Records that fail are no failure of the run,
 * unless they would take the place of an earlier output's answers. PGMB_TIMEOUT means that the
 * batch was cancelled. */
pgmb_status pgmb_run_models(pgmb_batch *batch, pgmb_run_plan *plan, pgmb_run_ending *ending,
                            pgmb_error *err);

#endif
