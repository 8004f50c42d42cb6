#include "infer/auxiliary.h"

#include "infer/core/indexing.h"
#include "infer/noisy_map.h"

#include <string.h>

static pgmb_indices own_variables(pgmb_job *job, const pgmb_model *model)
{
    uint32_t count = model->n_variables - model->n_auxiliary;
    uint32_t *variables = pgmb_all_indices(job, count);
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

void pgmb_solve_for_own_variables(pgmb_job *job, pgmb_engine engine, pgmb_solve *solve,
                                  const pgmb_model *model, pgmb_evidence evidence,
                                  pgmb_answer *answer)
{
    pgmb_request request = *job->request;
    bool needs_sums = model->n_noisy_chains > 0 && request.tasks & PGMB_TASK_MAP;
    if (needs_sums && request.top > 0)
        pgmb_job_fail(job, PGMB_TOO_LARGE,
                      "a list of the best assignments needs the full table of a noisy-max, which "
                      "would be too large");
    if (needs_sums)
        request.tasks &= ~(unsigned)PGMB_TASK_MAP;

    /* These tasks answer for each variable, or may maximise over those that are determined. */
    unsigned indifferent = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MAXMAR |
                           PGMB_TASK_SAMPLE | (model->n_noisy_chains > 0 ? 0 : PGMB_TASK_MMAP);
    if (request.query.count == 0 && request.tasks & ~indifferent)
        request.query = own_variables(job, model);
    if (request.tasks)
        solve_request(job, &request, solve, model, evidence, answer);
    if (needs_sums && answer->status != PGMB_IMPOSSIBLE)
        pgmb_noisy_map(job, model, evidence, engine != PGMB_ENGINE_EXACT, answer);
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
