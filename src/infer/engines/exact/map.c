#include "infer/engines/exact/map.h"

#include "infer/contract/exact.h"
#include "infer/contract/forest/forest.h"
#include "infer/core/indexing.h"
#include "infer/engines/search/maximise.h"
#include "infer/plan/order.h"

#include <string.h>

enum {
    /* Past this many variables, even guessing the width takes longer than a search to start. */
    MOST_GUESSED = 50000
};

/* Setting up a search takes about as long as setting up a contraction. */
static bool is_narrow(pgmb_job *job, const pgmb_model *model)
{
    if (model->n_variables > MOST_GUESSED)
        return false;
    pgmb_cost_guess guess = pgmb_guess_cost(job, model);
    return guess.contracting <= guess.setting_up;
}

bool pgmb_map_without_search(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                             pgmb_reduction *reduction, uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_forest forest;
    if (pgmb_forest_climb(job, model, evidence, PGMB_MAX_SUM, &forest)) {
        pgmb_forest_map(&forest, assignment);
        return true;
    }
    pgmb_job_rewind(job, mark);
    *reduction = pgmb_simplify_fully(job, model, evidence);
    if (!is_narrow(job, &reduction->model))
        return false;
    pgmb_contract_map(job, reduction, assignment);
    return true;
}

typedef struct proving {
    pgmb_search search;
    bool is_proven;
} proving;

static void prove(pgmb_job *job, void *context)
{
    proving *p = context;
    p->is_proven = pgmb_maximise(job, p->search);
}

/* Contraction has the last word where a search does not fit in memory, or cannot vouch for the last
 * digits. A search that has got as far as a bound has been refused by contraction already. */
static void search_for_map(pgmb_job *job, const pgmb_reduction *reduction, uint32_t *assignment)
{
    pgmb_arena_mark kept = pgmb_arena_tell(&job->workspace->answers);
    pgmb_allowance allowance = pgmb_allowance_for_proof(job);
    pgmb_best *best = pgmb_best_new(job, reduction->model.n_variables);
    proving p = {.search = {reduction, &allowance, .needs_proof = true, .ends_by_contracting = true,
                            .best = best}};
    pgmb_status status = pgmb_job_run(job, prove, &p);
    if (status != PGMB_OK &&
        (status != PGMB_TOO_LARGE || (best->upper < INFINITY && job->limit != PGMB_LIMIT_MEMORY)))
        pgmb_job_unwind(job, status);
    if (p.is_proven)
        memcpy(assignment, best->assignment, best->n_variables * sizeof *assignment);
    else
        pgmb_contract_map(job, reduction, assignment);
    pgmb_arena_rewind(&job->workspace->answers, kept);
}

double pgmb_exact_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_reduction reduction;
    if (!pgmb_map_without_search(job, model, evidence, &reduction, assignment))
        search_for_map(job, &reduction, assignment);
    pgmb_job_rewind(job, mark);
    return pgmb_assignment_log_value(model, assignment);
}
