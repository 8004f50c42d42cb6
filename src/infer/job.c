#include "infer/job.h"

#include <string.h>

pgmb_status pgmb_job_run(pgmb_job *job, pgmb_job_body *body, void *context)
{
    jmp_buf here;
    jmp_buf *outer = job->unwind;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    job->unwind = &here;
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

void *pgmb_job_alloc(pgmb_job *job, pgmb_arena *arena, size_t count, size_t item_size)
{
    void *room = pgmb_arena_alloc(arena, count, item_size);
    if (!room)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    return room;
}

void *pgmb_job_zeroed(pgmb_job *job, size_t count, size_t item_size)
{
    void *room = pgmb_job_alloc(job, &job->workspace->scratch, count, item_size);
    return memset(room, 0, count * item_size);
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
    pgmb_status status = pgmb_budget_take(job->workspace->budget, bytes, &job->request->deadline,
                                          &job->block, &job->error);
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
    return job->block.bytes;
}

void pgmb_job_give_block(pgmb_job *job)
{
    if (job->block.bytes)
        pgmb_budget_give(job->workspace->budget, job->block);
    job->block = (pgmb_block){0};
}
