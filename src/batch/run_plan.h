/* Where the records of a run go, what they say of it, and who hears of them. */
#ifndef PGMB_BATCH_RUN_PLAN_H
#define PGMB_BATCH_RUN_PLAN_H

#include "batch/settings.h"
#include "batch/spool.h"
#include "results/scores.h"
#include "results/writer.h"

#include <sys/utsname.h>

enum {
    PGMB_CPU_NAME_SIZE = 256,
    PGMB_MOST_SHARDS = 1 << 24
};

/* Hears of the work as it goes, from any thread. */
typedef struct pgmb_observer {
    /* So many more records are to come. */
    void (*expect)(void *context, size_t count);
    /* A group of the model at a position is done. */
    void (*finished)(void *context, size_t position, const pgmb_record *records, size_t count);
    /* Records, counted by status, were taken from an earlier run. */
    void (*reused)(void *context, const uint64_t counts[PGMB_N_ANSWER_STATUSES]);
    /* A file that was expected to give so many records holds no model. */
    void (*skipped)(void *context, const char *path, size_t count);
    /* These two may be NULL. */
    /* Something may surprise, though nothing is wrong. Each model may repeat it. */
    void (*noted)(void *context, const char *note);
    /* The model at a position has a target, and is done. */
    void (*scored)(void *context, size_t position, const pgmb_record *common,
                   const pgmb_score_totals *totals);
    void *context;
} pgmb_observer;

typedef struct pgmb_run_plan {
    pgmb_output output;
    pgmb_run about; /* what every record says of the run: shard, label, host and so on */
    pgmb_observer observer;

    /* What pgmb_run_plan_complete makes of it. */
    bool has_journal; /* unless the output is a stream */
    char journal_path[PATH_MAX + sizeof ".spool"];
    struct utsname system;
    char cpu[PGMB_CPU_NAME_SIZE];
} pgmb_run_plan;

/* Given checked settings, resolves the output, places the journal and describes the machine. The
 * plan must not move afterwards. Changes no file; a failure is bad usage. */
pgmb_status pgmb_run_plan_complete(pgmb_run_plan *plan, const pgmb_settings *settings,
                                   pgmb_error *err);

#endif
