/* What the exact engine's tasks would cost. Most run their own code up to its first contraction. */
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"

typedef struct prediction {
    const pgmb_model *model;
    pgmb_evidence evidence;
    unsigned task;
} prediction;

static void contract_map(pgmb_job *job, const prediction *p)
{
    pgmb_reduction reduction = pgmb_simplify_fully(job, p->model, p->evidence);
    pgmb_contract_map(job, &reduction, PGMB_SCRATCH(job, uint32_t, p->model->n_variables));
}

/* For pr and map it goes straight to contraction, since the cost of a search cannot be foreseen. */
static void start_task(pgmb_job *job, void *context)
{
    const prediction *p = context;
    pgmb_answer unused = {0};
    if (p->task == PGMB_TASK_PR)
        pgmb_exact_log_z(job, p->model, p->evidence);
    else if (p->task == PGMB_TASK_MAP)
        contract_map(job, p);
    else
        pgmb_exact_tasks(job, p->model, p->evidence, p->task, &unused);
}

void pgmb_predict_exact(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_answer *answer)
{
    (void)answer;
    unsigned tasks = job->request->tasks;
    if (tasks & PGMB_TASK_MAR) {
        pgmb_model relevant = pgmb_model_for_query(job, model, &evidence, 1);
        pgmb_exact_marginals(job, &relevant, evidence, NULL);
    }
    if (tasks & PGMB_TASK_MMAP)
        pgmb_predict_mmap(job, model, evidence);
    tasks &= ~(unsigned)(PGMB_TASK_MAR | PGMB_TASK_MMAP);
    for (unsigned task = 1; task <= tasks; task <<= 1)
        if (tasks & task)
            pgmb_run_until_planned(job, start_task, &(prediction){model, evidence, task});
}
