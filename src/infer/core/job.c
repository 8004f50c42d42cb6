#include "infer/core/job.h"

#include "base/array.h"
#include "base/size_label.h"

#include <math.h>
#include <string.h>

pgmb_status pgmb_job_run(pgmb_job *job, pgmb_job_body *body, void *context)
{
    jmp_buf here;
    jmp_buf *outer = job->unwind;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    job->unwind = &here;
    job->limit = PGMB_LIMIT_NONE;
    if (setjmp(here) == 0) {
        body(job, context);
        job->status = PGMB_OK;
    }
    job->unwind = outer;
    pgmb_job_give_block(job);
    pgmb_job_rewind(job, mark);
    return job->status;
}

void pgmb_job_end_planning(pgmb_job *job)
{
    if (job->planning_since != 0)
        job->effort.plan_seconds += pgmb_now() - job->planning_since;
    job->planning_since = 0;
}

void pgmb_job_unwind(pgmb_job *job, pgmb_status status)
{
    pgmb_job_end_planning(job);
    job->status = status;
    longjmp(*job->unwind, 1);
}

void pgmb_job_exceed(pgmb_job *job, pgmb_limit limit, double needed)
{
    job->limit = pgmb_limit_worth_raising(limit, needed);
    pgmb_job_unwind(job, PGMB_TOO_LARGE);
}

void pgmb_job_note_effort(pgmb_job *job, double work, double memory_bytes, uint32_t width)
{
    if (work < job->effort.work)
        return;
    job->effort.work = work;
    job->effort.memory_bytes = memory_bytes;
    job->effort.width = width;
}

void pgmb_job_poll(pgmb_job *job)
{
    if (pgmb_deadline_check(&job->request->deadline, &job->error) != PGMB_OK)
        pgmb_job_unwind(job, PGMB_TIMEOUT);
}

double pgmb_job_seconds_for_case(const pgmb_job *job)
{
    const pgmb_request *request = job->request;
    size_t n_left = PGMB_MAX(request->n_cases, request->first_case + 1) - request->first_case;
    double share = fmin(1, (double)request->n_threads / (double)n_left);
    return share * pgmb_deadline_seconds_left(&request->deadline);
}

void pgmb_job_pace(pgmb_job *job, double seconds)
{
    job->late_at = isinf(seconds) ? 0 : pgmb_now() + seconds;
}

bool pgmb_job_is_late(pgmb_job *job)
{
    bool is_late = job->late_at != 0 && pgmb_now() > job->late_at;
    job->was_late |= is_late;
    return is_late;
}

pgmb_status pgmb_job_run_for(pgmb_job *job, double seconds, pgmb_job_body *body, void *context)
{
    const double share_before_late = 0.7;
    if (isinf(seconds))
        return pgmb_job_run(job, body, context);
    const pgmb_request *outer = job->request;
    double outer_late_at = job->late_at;
    _Atomic double postponed = 0;
    pgmb_request hurried = *outer;
    hurried.deadline.at_seconds = pgmb_now() + seconds;
    hurried.deadline.postponed_seconds = &postponed;
    job->request = &hurried;
    pgmb_job_pace(job, share_before_late * seconds);
    pgmb_status status = pgmb_job_run(job, body, context);
    job->request = outer;
    job->late_at = outer_late_at;
    job->was_late |= status == PGMB_TIMEOUT;
    pgmb_deadline_postpone(&outer->deadline, fmax(postponed, 0));
    return status;
}

/* Memory that is not yet touched costs nothing, so this may follow an allocation. */
static void check_total_memory(pgmb_job *job, size_t block_bytes)
{
    size_t most = job->request ? job->request->most_job_bytes : 0;
    size_t taken =
        job->workspace->scratch.total_bytes + job->workspace->answers.total_bytes + block_bytes;
    if (most > 0 && taken > most)
        pgmb_job_refuse(job, PGMB_LIMIT_MEMORY, (double)taken,
                        "inference needs more than the %s that the limit leaves beside the model",
                        pgmb_size_label((double)most).text);
}

void *pgmb_job_alloc(pgmb_job *job, pgmb_arena *arena, size_t count, size_t item_size)
{
    void *room = pgmb_arena_alloc(arena, count, item_size);
    if (!room)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    check_total_memory(job, job->block_bytes);
    return room;
}

void *pgmb_job_zeroed(pgmb_job *job, size_t count, size_t item_size)
{
    void *room = pgmb_job_alloc(job, &job->workspace->scratch, count, item_size);
    return memset(room, 0, count * item_size);
}

void *pgmb_job_copy(pgmb_job *job, const void *items, size_t count, size_t item_size)
{
    void *room = pgmb_job_alloc(job, &job->workspace->scratch, count, item_size);
    return count ? memcpy(room, items, count * item_size) : room;
}

void *pgmb_job_lines(pgmb_job *job, size_t bytes)
{
    char *room = PGMB_SCRATCH(job, char, bytes + PGMB_LINE_BYTES);
    return room + -(uintptr_t)room % PGMB_LINE_BYTES;
}

pgmb_arena_mark pgmb_job_mark(const pgmb_job *job)
{
    return pgmb_arena_tell(&job->workspace->scratch);
}

void pgmb_job_rewind(pgmb_job *job, pgmb_arena_mark mark)
{
    pgmb_arena_rewind(&job->workspace->scratch, mark);
}

void *pgmb_job_take_block(pgmb_job *job, size_t bytes)
{
    pgmb_job_give_block(job);
    check_total_memory(job, bytes);
    pgmb_status status = pgmb_budget_take(job->workspace->budget, bytes, &job->request->deadline,
                                          &job->block, &job->error);
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
    job->block_bytes = bytes;
    return job->block.bytes;
}

void pgmb_job_give_block(pgmb_job *job)
{
    if (job->block.bytes)
        pgmb_budget_give(job->workspace->budget, job->block);
    job->block = (pgmb_block){0};
    job->block_bytes = 0;
}
