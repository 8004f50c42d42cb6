#include "infer/engines/exact/shortcut.h"

#include "infer/core/attempt.h"
#include "infer/core/best.h"
#include "infer/engines/exact/tasks.h"

typedef struct exact_call {
    const pgmb_model *model;
    pgmb_evidence evidence;
    unsigned tasks;
    pgmb_answer *answer;
} exact_call;

static void call_exact(pgmb_job *job, void *context)
{
    const exact_call *call = context;
    pgmb_exact_tasks(job, call->model, call->evidence, call->tasks, call->answer);
    call->answer->effort = job->effort;
}

bool pgmb_answer_exactly(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                         unsigned tasks, pgmb_answer *answer)
{
    pgmb_answer before = *answer;
    bool is_done =
        pgmb_try_before_late(job, call_exact, &(exact_call){model, evidence, tasks, answer});
    if (!is_done)
        *answer = before;
    return is_done;
}

bool pgmb_answer_exactly_within(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                double work, pgmb_answer *answer)
{
    exact_call call = {model, evidence, job->request->tasks, answer};
    return pgmb_try_within_work(job, fmin(work, job->request->max_work), call_exact, &call);
}

void pgmb_answer_incumbent(pgmb_job *job, const pgmb_log_graph *graph, const pgmb_incumbent *best,
                           pgmb_answer *answer)
{
    const pgmb_model *model = graph->reduction.source;
    uint32_t *assignment = PGMB_KEPT(job, uint32_t, model->n_variables);
    pgmb_lift_assignment(graph, best->assignment, assignment);
    answer->map_assignment = (pgmb_indices){assignment, model->n_variables};
    answer->map_log_value = pgmb_real_of(pgmb_assignment_log_value(model, assignment));
    if (best->log_value == -INFINITY)
        answer->message = PGMB_NONE_FOUND_MESSAGE;
}
