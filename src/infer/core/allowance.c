#include "infer/core/allowance.h"

#include <math.h>

/* Under the default limit on work. */
static const double PROOF_SECONDS = 20;
static const double ANYTIME_SECONDS = 10;

/* The rest of a timeout is for the last step, and for writing the answer. */
static const double SHARE_OF_TIMEOUT = 0.97;
static const double TICKS_BETWEEN_LOOKS = 1e5;

static pgmb_allowance counted(const pgmb_job *job, double seconds)
{
    double scale = job->request->max_work / PGMB_DEFAULT_MAX_WORK;
    return (pgmb_allowance){scale * seconds * PGMB_TICKS_PER_SECOND, .until = INFINITY};
}

pgmb_allowance pgmb_allowance_for_proof(const pgmb_job *job)
{
    return counted(job, PROOF_SECONDS);
}

pgmb_allowance pgmb_allowance_for_anytime(const pgmb_job *job)
{
    double seconds = pgmb_job_seconds_for_case(job);
    if (isinf(seconds))
        return counted(job, ANYTIME_SECONDS);
    return (pgmb_allowance){INFINITY, .until = pgmb_now() + SHARE_OF_TIMEOUT * seconds};
}

pgmb_allowance pgmb_allowance_until_late(const pgmb_job *job, double ticks)
{
    const double work_for_full_effort = 0x1p22;
    double scale = fmin(1, job->request->max_work / work_for_full_effort);
    return (pgmb_allowance){scale * ticks, .until = job->late_at != 0 ? job->late_at : INFINITY};
}

pgmb_allowance pgmb_allowance_share(pgmb_allowance *parent, double share)
{
    double now = pgmb_now();
    return (pgmb_allowance){share * parent->ticks, now + share * (parent->until - now),
                            .parent = parent};
}

pgmb_allowance pgmb_allowance_slice(pgmb_allowance *parent, double ticks)
{
    return (pgmb_allowance){fmin(ticks, parent->ticks), parent->until, .parent = parent};
}

static double seconds_left(const pgmb_allowance *allowance)
{
    return isinf(allowance->until) ? INFINITY : allowance->until - pgmb_now();
}

double pgmb_allowance_left(const pgmb_allowance *allowance)
{
    return fmax(0, fmin(allowance->ticks, seconds_left(allowance) * PGMB_TICKS_PER_SECOND));
}

bool pgmb_allowance_spend(pgmb_job *job, pgmb_allowance *allowance, double ticks)
{
    for (pgmb_allowance *payer = allowance; payer; payer = payer->parent) {
        payer->ticks -= ticks;
        payer->spent += ticks;
    }
    if (allowance->spent >= allowance->next_look) {
        allowance->next_look = allowance->spent + TICKS_BETWEEN_LOOKS;
        pgmb_job_poll(job);
        if (seconds_left(allowance) <= 0)
            allowance->ticks = 0;
    }
    return allowance->ticks > 0;
}

bool pgmb_allowance_try(pgmb_job *job, pgmb_allowance *allowance, pgmb_job_body *body,
                        void *context)
{
    double left = pgmb_allowance_left(allowance);
    if (left <= 0)
        return false;
    pgmb_request request = *job->request;
    request.max_work = fmin(request.max_work, left * PGMB_WORK_PER_TICK);
    pgmb_job side = {.workspace = job->workspace, .request = &request};
    pgmb_status status = pgmb_job_run_for(&side, seconds_left(allowance), body, context);
    if (status != PGMB_OK && status != PGMB_TOO_LARGE && status != PGMB_TIMEOUT)
        pgmb_job_fail(job, status, "%s", side.error.message);
    job->effort.plan_seconds += side.effort.plan_seconds;
    double work = status == PGMB_OK ? side.effort.work : 0;
    if (status == PGMB_OK)
        pgmb_job_note_effort(job, work, side.effort.memory_bytes, side.effort.width);
    pgmb_allowance_spend(job, allowance, work / PGMB_WORK_PER_TICK);
    return status == PGMB_OK;
}

bool pgmb_allowance_run(pgmb_job *job, pgmb_allowance *allowance, pgmb_job_body *body,
                        void *context)
{
    const double overrun = 1.01;
    bool was_late = job->was_late;
    pgmb_status status =
        pgmb_job_run_for(job, overrun * fmax(seconds_left(allowance), 0), body, context);
    job->was_late = was_late;
    if ((status != PGMB_OK && status != PGMB_TIMEOUT && status != PGMB_TOO_LARGE) ||
        (status == PGMB_TIMEOUT && pgmb_deadline_is_cancelled(&job->request->deadline)))
        pgmb_job_unwind(job, status);
    return status == PGMB_OK;
}
