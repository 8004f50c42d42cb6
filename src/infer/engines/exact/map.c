#include "infer/engines/exact/map.h"

#include "infer/bounds/prune.h"
#include "infer/contract/exact.h"
#include "infer/contract/forest/forest.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"

#include <string.h>

typedef struct quote {
    const pgmb_model *model;
    double work;
} quote;

/* The plan stays in the cache. */
static void quote_trace(pgmb_job *job, void *context)
{
    quote *q = context;
    q->work = pgmb_contract_map_work(job, q->model);
}

static pgmb_reduction without(pgmb_job *job, const pgmb_reduction *r, pgmb_evidence evidence,
                              const bool *ruled_out)
{
    if (!ruled_out)
        return *r;
    return pgmb_simplify(job, r->source,
                         (pgmb_simplification){evidence, ruled_out, .first_whole = PGMB_NONE});
}

/* Bounds get a short try first, and a longer one if the plan for what is left proves costly. */
static void contract_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                         uint32_t *assignment)
{
    pgmb_reduction whole = pgmb_simplify_fully(job, model, evidence);
    pgmb_pruning pruning = pgmb_prune(job, &whole);
    pgmb_reduction r = without(job, &whole, evidence, pruning.ruled_out);
    if (pruning.gave_up_early) {
        quote q = {&r.model, INFINITY};
        pgmb_try_within_limits(job, quote_trace, &q);
        pruning = pgmb_prune_again(job, &whole, q.work);
        r = pruning.ruled_out ? without(job, &whole, evidence, pruning.ruled_out) : r;
    }
    if (pruning.assignment)
        memcpy(assignment, pruning.assignment, model->n_variables * sizeof *assignment);
    else
        pgmb_contract_map(job, &r, assignment);
}

double pgmb_exact_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_forest forest;
    if (pgmb_forest_climb(job, model, evidence, PGMB_MAX_SUM, &forest))
        pgmb_forest_map(&forest, assignment);
    else
        contract_map(job, model, evidence, assignment);
    pgmb_job_rewind(job, mark);
    return pgmb_assignment_log_value(model, assignment);
}
