/* The exact engine's tasks that need no file of their own, and running a set of tasks. */
#include "infer/engines/exact/tasks.h"

#include "base/array.h"
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/count/count.h"
#include "infer/engines/exact/map.h"
#include "infer/reduce/barren.h"

static double *new_state_rows(pgmb_job *job, const pgmb_model *model, pgmb_real_rows *rows)
{
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, model);
    double *values = PGMB_KEPT(job, double, offsets[model->n_variables]);
    *rows = (pgmb_real_rows){values, offsets, model->n_variables};
    return values;
}

static void task_mar(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                     pgmb_answer *answer)
{
    pgmb_model relevant = pgmb_model_for_query(job, model, &evidence, 1);
    double *marginals = new_state_rows(job, &relevant, &answer->marginals);
    answer->log_z = pgmb_real_of(pgmb_exact_marginals(job, &relevant, evidence, marginals));
}

static void task_pr(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    if (!answer->log_z.present)
        answer->log_z = pgmb_real_of(pgmb_exact_log_z(job, model, evidence));
}

static void task_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                     pgmb_answer *answer)
{
    uint32_t *assignment = PGMB_KEPT(job, uint32_t, model->n_variables);
    answer->map_log_value = pgmb_real_of(pgmb_exact_map(job, model, evidence, assignment));
    answer->map_assignment = (pgmb_indices){assignment, model->n_variables};
    if (job->request->top > 0)
        pgmb_task_top(job, model, evidence, answer);
}

static void task_maxmar(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_answer *answer)
{
    pgmb_exact_max_marginals(job, model, evidence,
                             new_state_rows(job, model, &answer->max_marginals));
}

static void task_sample(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_answer *answer)
{
    const double bytes_per_draw = 64;
    size_t count = job->request->sample_count;
    pgmb_require_room(job, "the samples",
                      (double)count *
                          (bytes_per_draw + (double)model->n_variables * sizeof(uint32_t)));
    uint32_t *states = PGMB_KEPT(job, uint32_t, count * model->n_variables);
    size_t *offsets = PGMB_KEPT(job, size_t, count + 1);
    for (size_t i = 0; i <= count; i++)
        offsets[i] = i * model->n_variables;
    pgmb_exact_samples(job, model, evidence, job->request->first_case, count, states);
    answer->samples = (pgmb_index_rows){states, offsets, count};
}

void pgmb_exact_tasks(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      unsigned tasks, pgmb_answer *answer)
{
    static const struct {
        pgmb_task task;
        pgmb_solve *solve;
    } TASKS[] = {
        {PGMB_TASK_MAR, task_mar},
        {PGMB_TASK_PR, task_pr},
        {PGMB_TASK_MAP, task_map},
        {PGMB_TASK_MAXMAR, task_maxmar},
        {PGMB_TASK_GRAD, pgmb_task_grad},
        {PGMB_TASK_CLIQUES, pgmb_task_cliques},
        {PGMB_TASK_MAXCLIQUES, pgmb_task_maxcliques},
        {PGMB_TASK_JOINT, pgmb_task_joint},
        {PGMB_TASK_MAXJOINT, pgmb_task_maxjoint},
        {PGMB_TASK_MMAP, pgmb_task_mmap},
        {PGMB_TASK_SAMPLE, task_sample},
    };
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (size_t i = 0; i < PGMB_COUNT(TASKS); i++) {
        if (tasks & TASKS[i].task)
            TASKS[i].solve(job, model, evidence, answer);
        pgmb_job_rewind(job, mark);
    }
}

/* Tasks pr and mar at once, by contraction or by search. */
static void contract_or_count(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              pgmb_answer *answer)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_model relevant = *model;
    double *marginals = NULL;
    if (job->request->tasks & PGMB_TASK_MAR) {
        relevant = pgmb_model_for_query(job, model, &evidence, 1);
        marginals = new_state_rows(job, &relevant, &answer->marginals);
    }
    answer->log_z = pgmb_real_of(pgmb_contract_or_count(job, &relevant, evidence, marginals));
    pgmb_job_rewind(job, mark);
}

/* A search would be wasted beside a task that only contraction can do. */
void pgmb_engine_exact(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_answer *answer)
{
    const unsigned sums = PGMB_TASK_PR | PGMB_TASK_MAR;
    const unsigned searched = sums | PGMB_TASK_MAP | PGMB_TASK_MMAP;
    unsigned tasks = job->request->tasks;
    if ((tasks & sums) && !(tasks & ~searched) && pgmb_has_zeros(model)) {
        contract_or_count(job, model, evidence, answer);
        tasks &= ~sums;
    }
    pgmb_exact_tasks(job, model, evidence, tasks, answer);
}
