/* Answering a whole batch on a team of threads. */
#ifndef PGMB_BATCH_RUNNER_H
#define PGMB_BATCH_RUNNER_H

#include "batch/batch.h"
#include "batch/spool.h"
#include "results/writer.h"

/* Hears of the work as it goes, from any thread. */
typedef struct pgmb_observer {
    /* So many more records are to come. */
    void (*expect)(size_t count);
    /* A group of the model at a position is done. */
    void (*finished)(size_t position, const pgmb_record *records, size_t count);
    /* Records, counted by status, were taken from an earlier run. */
    void (*reused)(const uint64_t counts[PGMB_N_ANSWER_STATUSES]);
    /* A file that was expected to give so many records holds no model. */
    void (*skipped)(const char *path, size_t count);
} pgmb_observer;

typedef struct pgmb_run_plan {
    pgmb_output output;
    const char *journal_path; /* NULL if the output is a stream */
    pgmb_run about;           /* what every record says of the run: shard, label, host and so on */
    pgmb_observer observer;
} pgmb_run_plan;

/* How a run that failed was left. */
typedef struct pgmb_run_ending {
    bool is_resumable; /* the journal holds finished work */
    bool is_withheld;  /* every record was made, but they would have replaced better ones */
    int write_error;   /* the errno with which a stream failed, or 0 */
} pgmb_run_ending;

/* Writes the records, and gives the output its name. Records that fail are no failure of the run,
 * unless they would take the place of an earlier output's answers. PGMB_TIMEOUT means that the
 * batch was cancelled. */
pgmb_status pgmb_run_batch(pgmb_batch *batch, const pgmb_run_plan *plan, pgmb_run_ending *ending,
                           pgmb_error *err);

#endif
