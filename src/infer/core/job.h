/* One piece of inference in progress.
 *
 * Inference allocates only from its job, so giving up needs no cleaning: running out of memory or
 * time, or pgmb_job_fail, unwinds straight to pgmb_job_run, and the code between has no error
 * paths. Only the thread that runs the job may call these, and never from a pgmb_parallel_for body.
 */
#ifndef PGMB_INFER_CORE_JOB_H
#define PGMB_INFER_CORE_JOB_H

#include "base/error.h"
#include "infer/core/request.h"

#include <setjmp.h>
#include <stdnoreturn.h>

/* In the time of a multiply-add. */
typedef struct pgmb_outlook {
    double likely; /* from how the search for a plan has gone */
    double feared; /* from the first greedy order alone */
} pgmb_outlook;

typedef struct pgmb_job {
    pgmb_workspace *workspace;
    const pgmb_request *request;
    pgmb_effort effort; /* the times add up; the sizes are those of the largest plan */
    pgmb_error error;
    pgmb_limit limit; /* that is worth raising, after a failure as too large */

    double started; /* on pgmb_now's clock */
    /* Another method for the same task, or NULL. The planner tells it what contraction is going to
     * take. It may use a share of that time, and unwind if it wins. */
    void (*rival)(struct pgmb_job *job, void *context, pgmb_outlook outlook);
    void *rival_context;

    const uint32_t *suggested_order; /* of elimination, for the planner to try too; or NULL */

    double late_at; /* when to wrap up, on pgmb_now's clock, or 0 */
    bool was_late;
    double planning_since; /* on pgmb_now's clock, or 0 */
    bool stops_at_plan;    /* see pgmb_run_until_planned */
    pgmb_status status;
    pgmb_block block;
    size_t block_bytes; /* that were asked for; a block that is reused may be larger */
    jmp_buf *unwind;
} pgmb_job;

#define PGMB_IMPOSSIBLE_MESSAGE "the evidence has probability zero"

enum {
    PGMB_LINE_BYTES = 64
};

typedef void pgmb_job_body(pgmb_job *job, void *context);

/* An engine, or one of its tasks. It reads job->request and fills its own fields of the answer, in
 * PGMB_KEPT memory. Marginals and max-marginals get a row for every variable; pgmb_infer then picks
 * the query's. */
typedef void pgmb_solve(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_answer *answer);

/* Runs body, then releases the scratch memory that it took. Returns the status that it failed with,
 * the cause being in job->error, or PGMB_OK. Calls may nest. Start from
 * `pgmb_job job = {.workspace = ..., .request = ...}`. */
pgmb_status pgmb_job_run(pgmb_job *job, pgmb_job_body *body, void *context);

/* Gives up with the cause that job->error already holds. */
noreturn void pgmb_job_unwind(pgmb_job *job, pgmb_status status);
#define pgmb_job_fail(job, status, ...)                                                            \
    pgmb_job_unwind(job, pgmb_fail(&(job)->error, status, __VA_ARGS__))

/* Gives up as too large, for needing so many multiply-adds or bytes. */
noreturn void pgmb_job_exceed(pgmb_job *job, pgmb_limit limit, double needed);
#define pgmb_job_refuse(job, limit, needed, ...)                                                   \
    (pgmb_error_format(&(job)->error, NULL, 0, __VA_ARGS__), pgmb_job_exceed(job, limit, needed))

/* Adds the time since `planning_since` to the effort. Giving up does so too. */
void pgmb_job_end_planning(pgmb_job *job);

/* Makes this the size of the job, if it has had no larger plan. */
void pgmb_job_note_effort(pgmb_job *job, double work, double memory_bytes, uint32_t width);

/* Gives up if the deadline has passed. */
void pgmb_job_poll(pgmb_job *job);

/* The same for a loop of cheap steps, at each one that is a multiple of the period. */
static inline void pgmb_job_poll_every(pgmb_job *job, size_t step, size_t period)
{
    if (step % period == 0)
        pgmb_job_poll(job);
}

/* The same for steps of unequal work: adds this one's to `*unpolled`, and polls when that has
 * reached the period. */
static inline void pgmb_job_poll_after(pgmb_job *job, size_t *unpolled, size_t work, size_t period)
{
    *unpolled += work;
    if (*unpolled >= period) {
        *unpolled = 0;
        pgmb_job_poll(job);
    }
}

/* An engine that improves an answer step by step stops when it is late, well before the deadline,
 * so that it can return what it has. Without a timeout it is never late. */

/* This case's fair share of the time that is left; infinite without a timeout. */
double pgmb_job_seconds_for_case(const pgmb_job *job);
/* Makes the job late after so many seconds from now. */
void pgmb_job_pace(pgmb_job *job, double seconds);
bool pgmb_job_is_late(pgmb_job *job);
/* As pgmb_job_run, but fails with PGMB_TIMEOUT after so many seconds, and is late before that. */
pgmb_status pgmb_job_run_for(pgmb_job *job, double seconds, pgmb_job_body *body, void *context);

void *pgmb_job_alloc(pgmb_job *job, pgmb_arena *arena, size_t count, size_t item_size);
void *pgmb_job_zeroed(pgmb_job *job, size_t count, size_t item_size);

/* Uninitialised scratch memory that starts on a cache line. */
void *pgmb_job_lines(pgmb_job *job, size_t bytes);

/* Scratch arrays, uninitialised or zeroed; and an uninitialised one that lives with the answers. */
#define PGMB_SCRATCH(job, type, count)                                                             \
    ((type *)pgmb_job_alloc(job, &(job)->workspace->scratch, count, sizeof(type)))
#define PGMB_ZEROED(job, type, count) ((type *)pgmb_job_zeroed(job, count, sizeof(type)))
#define PGMB_KEPT(job, type, count)                                                                \
    ((type *)pgmb_job_alloc(job, &(job)->workspace->answers, count, sizeof(type)))

/* A copy of an array, in scratch memory. */
void *pgmb_job_copy(pgmb_job *job, const void *items, size_t count, size_t item_size);
#define PGMB_COPY(job, items, count) pgmb_job_copy(job, items, count, sizeof *(items))

/* Releasing scratch memory early, for loops. */
pgmb_arena_mark pgmb_job_mark(const pgmb_job *job);
void pgmb_job_rewind(pgmb_job *job, pgmb_arena_mark mark);

/* Room for large tables, counted against the shared budget; it may wait for other threads. A job
 * holds one block at a time: taking another, or the end of any pgmb_job_run, gives it back. */
void *pgmb_job_take_block(pgmb_job *job, size_t bytes);
void pgmb_job_give_block(pgmb_job *job);

#endif
