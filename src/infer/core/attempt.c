#include "infer/core/attempt.h"

#include "base/size_label.h"

#include <math.h>

void pgmb_require_room(pgmb_job *job, const char *what, double bytes)
{
    double limit = (double)job->request->memory_bytes;
    if (bytes > limit)
        pgmb_job_refuse(job, PGMB_LIMIT_MEMORY, bytes,
                        "%s would need at least %s, but the limit for tables is %s", what,
                        pgmb_size_label(bytes).text, pgmb_size_label(limit).text);
}

bool pgmb_try_within_limits(pgmb_job *job, pgmb_job_body *body, void *context)
{
    pgmb_status status = pgmb_job_run(job, body, context);
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_unwind(job, status);
    return status == PGMB_OK;
}

static double seconds_until_late(const pgmb_job *job)
{
    return job->late_at != 0 ? job->late_at - pgmb_now() : INFINITY;
}

bool pgmb_try_within_work(pgmb_job *job, double max_work, pgmb_job_body *body, void *context)
{
    pgmb_request request = *job->request;
    request.max_work = max_work;
    pgmb_job side = {.workspace = job->workspace, .request = &request};
    pgmb_status status = pgmb_job_run_for(&side, seconds_until_late(job), body, context);
    if (status == PGMB_TIMEOUT && pgmb_job_is_late(job))
        return false;
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_fail(job, status, "%s", side.error.message);
    return status == PGMB_OK;
}

bool pgmb_try_before_late(pgmb_job *job, pgmb_job_body *body, void *context)
{
    pgmb_status status = pgmb_job_run_for(job, seconds_until_late(job), body, context);
    if (status == PGMB_TIMEOUT)
        pgmb_job_poll(job);
    else if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_unwind(job, status);
    return status == PGMB_OK;
}

void pgmb_fail_impossible(pgmb_job *job)
{
    pgmb_job_fail(job, PGMB_IMPOSSIBLE, PGMB_IMPOSSIBLE_MESSAGE);
}

/* No job fails with this status, so every attempt in between passes it on. */
static const pgmb_status PLANNED = PGMB_APPROXIMATE;

void pgmb_run_until_planned(pgmb_job *job, pgmb_job_body *body, void *context)
{
    job->stops_at_plan = true;
    pgmb_status status = pgmb_job_run(job, body, context);
    job->stops_at_plan = false;
    if (status != PGMB_OK && status != PLANNED)
        pgmb_job_unwind(job, status);
}

void pgmb_job_planned(pgmb_job *job)
{
    if (job->stops_at_plan)
        pgmb_job_unwind(job, PLANNED);
}
