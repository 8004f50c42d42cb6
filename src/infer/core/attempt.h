/* Refusing work that is past a limit, and trying work that may be refused. */
#ifndef PGMB_INFER_CORE_ATTEMPT_H
#define PGMB_INFER_CORE_ATTEMPT_H

#include "infer/core/job.h"

/* Fails the job as too large if `what` would take more memory than the request allows. */
void pgmb_require_room(pgmb_job *job, const char *what, double bytes);

/* Runs body as pgmb_job_run does. False if it fails as too large; other failures fail the job. */
bool pgmb_try_within_limits(pgmb_job *job, pgmb_job_body *body, void *context);

/* The same, but also false if the job becomes late meanwhile. */
bool pgmb_try_before_late(pgmb_job *job, pgmb_job_body *body, void *context);

/* The same for a side task: under its own limit of work, and without counting in the job's effort.
 */
bool pgmb_try_within_work(pgmb_job *job, double max_work, pgmb_job_body *body, void *context);

/* Fails the job as impossible. */
noreturn void pgmb_fail_impossible(pgmb_job *job);

/* Runs body as far as its first contraction, whose effort is noted, and gives up the rest. Any
 * failure is the job's. */
void pgmb_run_until_planned(pgmb_job *job, pgmb_job_body *body, void *context);
/* For whoever has just planned a contraction. It may not return. */
void pgmb_job_planned(pgmb_job *job);

#endif
