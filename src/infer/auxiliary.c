#include "infer/auxiliary.h"

#include "infer/reduce/simplify.h"

#include <string.h>

static pgmb_indices own_variables(pgmb_job *job, const pgmb_model *model)
{
    uint32_t count = model->n_variables - model->n_auxiliary;
    uint32_t *variables = PGMB_SCRATCH(job, uint32_t, count);
    for (uint32_t v = 0; v < count; v++)
        variables[v] = v;
    return (pgmb_indices){variables, count};
}

static void solve_request(pgmb_job *job, const pgmb_request *request, pgmb_solve *solve,
                          const pgmb_model *model, pgmb_evidence evidence, pgmb_answer *answer)
{
    /* The copy is not on the stack, since a job that fails does not come back here. */
    const pgmb_request *original = job->request;
    job->request = memcpy(PGMB_KEPT(job, pgmb_request, 1), request, sizeof *request);
    solve(job, model, evidence, answer);
    job->request = original;
}

/* A noisy-max whose child is known to be in its weakest state has nothing left to sum over. */
static pgmb_evidence with_implied_states(pgmb_job *job, const pgmb_model *model,
                                         pgmb_evidence evidence)
{
    pgmb_reduction reduction = pgmb_simplify_fully(job, model, evidence);
    pgmb_observation *implied = PGMB_SCRATCH(job, pgmb_observation, model->n_variables);
    size_t count = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (reduction.model.cardinalities[v] == 1)
            implied[count++] = (pgmb_observation){v, pgmb_states_left(&reduction, v)[0]};
    return (pgmb_evidence){implied, count};
}

static void solve_map_as_mmap(pgmb_job *job, pgmb_solve *solve, const pgmb_model *model,
                              pgmb_evidence evidence, pgmb_answer *answer)
{
    pgmb_request request = *job->request;
    request.tasks = PGMB_TASK_MMAP;
    request.query = own_variables(job, model);
    pgmb_answer best = {0};
    solve_request(job, &request, solve, model, with_implied_states(job, model, evidence), &best);
    answer->map_assignment = best.mmap_assignment;
    answer->map_log_value = best.mmap_log_value;
    answer->map_log_upper = best.mmap_log_upper;
    if (best.trace.n_rows > 0)
        answer->trace = best.trace;
    if (best.status != PGMB_OK) {
        answer->status = best.status;
        answer->message = best.message;
    }
}

void pgmb_solve_for_own_variables(pgmb_job *job, pgmb_engine engine, pgmb_solve *solve,
                                  const pgmb_model *model, pgmb_evidence evidence,
                                  pgmb_answer *answer)
{
    pgmb_request request = *job->request;
    bool needs_sums = model->has_random_auxiliary && request.tasks & PGMB_TASK_MAP;
    if (needs_sums && !pgmb_engine_answers(engine, PGMB_TASK_MMAP))
        pgmb_job_fail(job, PGMB_TOO_LARGE,
                      "for map, the engine %s needs the full table of a noisy-max, which would be "
                      "too large; the engine anytime does not",
                      pgmb_engine_name(engine));
    if (needs_sums)
        request.tasks &= ~(unsigned)PGMB_TASK_MAP;

    /* These tasks answer for each variable, or may maximise over those that are determined. */
    unsigned indifferent = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MAXMAR |
                           PGMB_TASK_SAMPLE | (model->has_random_auxiliary ? 0 : PGMB_TASK_MMAP);
    if (request.query.count == 0 && request.tasks & ~indifferent)
        request.query = own_variables(job, model);
    if (request.tasks)
        solve_request(job, &request, solve, model, evidence, answer);
    if (needs_sums && answer->status != PGMB_IMPOSSIBLE)
        solve_map_as_mmap(job, solve, model, evidence, answer);
}

/* The rows are the answer's own, so they are moved up in place. */
static void shorten_rows(pgmb_index_rows *rows, size_t length)
{
    uint32_t *values = (uint32_t *)rows->values;
    size_t *offsets = (size_t *)rows->offsets;
    for (size_t row = 0; row < rows->n_rows; row++) {
        memmove(values + row * length, values + offsets[row], length * sizeof *values);
        offsets[row] = row * length;
    }
    if (rows->n_rows > 0)
        offsets[rows->n_rows] = rows->n_rows * length;
}

void pgmb_drop_auxiliary(const pgmb_model *model, pgmb_answer *answer)
{
    size_t n_own = model->n_variables - model->n_auxiliary;
    answer->marginals.n_rows = PGMB_MIN(answer->marginals.n_rows, n_own);
    answer->max_marginals.n_rows = PGMB_MIN(answer->max_marginals.n_rows, n_own);
    answer->map_assignment.count = PGMB_MIN(answer->map_assignment.count, n_own);
    answer->mmap_assignment.count = PGMB_MIN(answer->mmap_assignment.count, n_own);
    shorten_rows(&answer->samples, n_own);
    shorten_rows(&answer->top_assignments, n_own);
}
