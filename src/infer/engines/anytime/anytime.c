#include "infer/engines/anytime/anytime.h"

void pgmb_engine_anytime(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                         pgmb_answer *answer)
{
    static const struct {
        unsigned tasks;
        pgmb_anytime_task *solve;
    } PARTS[] = {
        {PGMB_TASK_PR | PGMB_TASK_MAR, pgmb_anytime_sums},
        {PGMB_TASK_MMAP, pgmb_anytime_mmap},
        {PGMB_TASK_MAP, pgmb_anytime_map},
    };
    unsigned tasks = job->request->tasks;
    unsigned n_left = 0;
    for (size_t i = 0; i < PGMB_COUNT(PARTS); i++)
        n_left += (tasks & PARTS[i].tasks) != 0;

    pgmb_allowance whole = pgmb_allowance_for_anytime(job);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (size_t i = 0; i < PGMB_COUNT(PARTS); i++) {
        if (!(tasks & PARTS[i].tasks))
            continue;
        pgmb_allowance share = pgmb_allowance_share(&whole, 1.0 / n_left--);
        PARTS[i].solve(job, model, evidence, &share, answer);
        pgmb_job_rewind(job, mark);
    }
}
