/* The most probable assignment, in the time that there is. */
#include "infer/engines/exact/map.h"
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/engines/anytime/anytime.h"
#include "infer/engines/anytime/greedy.h"
#include "infer/engines/search/maximise.h"
#include "infer/reduce/decomposition.h"

/* A search has its first assignment after about this long. */
static const double STARTING_TICKS_PER_FACTOR = 5000;
static const double SHARE_OF_GREEDY = 0.3;

typedef struct attempt {
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_allowance *allowance;
    pgmb_best *best;
    bool is_proven;
} attempt;

static void offer(attempt *a, const uint32_t *assignment)
{
    pgmb_best_offer(a->best, assignment, pgmb_assignment_log_value(a->model, assignment));
}

/* A guess may be zero only because its auxiliary variables disagree with the others. */
static void offer_guess(attempt *a, uint32_t *assignment)
{
    if (pgmb_assignment_log_value(a->model, assignment) == -INFINITY)
        pgmb_settle_chains(a->model, assignment);
    offer(a, assignment);
}

static void offer_proven(attempt *a, const uint32_t *assignment)
{
    offer(a, assignment);
    pgmb_best_bound(a->best, -INFINITY, a->best->value + pgmb_log_tolerance(a->best->value));
    a->is_proven = true;
}

/* No product is greater than that of each table's largest entry. */
static double bound_by_peaks(const pgmb_model *model)
{
    double sum = 0;
    double magnitude = 0;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        double peak = pgmb_largest(f->table, f->n_entries);
        peak = f->is_log ? peak : log(peak);
        sum += peak;
        magnitude += fabs(peak);
    }
    return isfinite(sum) ? sum + pgmb_log_tolerance(magnitude) : sum;
}

static void start_greedily(pgmb_job *job, void *context)
{
    attempt *a = context;
    pgmb_allowance share = pgmb_allowance_share(a->allowance, SHARE_OF_GREEDY);
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, a->model->n_variables);
    pgmb_assign_greedily(job, a->model, a->evidence, &share, assignment);
    offer_guess(a, assignment);
    pgmb_best_bound(a->best, -INFINITY, bound_by_peaks(a->model));
}

static void contract(pgmb_job *job, void *context)
{
    attempt *a = context;
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, a->model->n_variables);
    pgmb_reduction reduction = pgmb_simplify_fully(job, a->model, a->evidence);
    pgmb_contract_map(job, &reduction, assignment);
    offer_proven(a, assignment);
}

/* A search that ends early without a proof has met huge logs that cancel. */
static void search(pgmb_job *job, void *context)
{
    attempt *a = context;
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, a->model->n_variables);
    pgmb_reduction reduction;
    if (pgmb_map_without_search(job, a->model, a->evidence, &reduction, assignment))
        offer_proven(a, assignment);
    else if (pgmb_maximise(job, (pgmb_search){&reduction, a->allowance, .best = a->best}))
        a->is_proven = true;
    else if (pgmb_allowance_spend(job, a->allowance, 0))
        pgmb_allowance_try(job, a->allowance, contract, a);
}

bool pgmb_anytime_maximise(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                           pgmb_allowance *allowance, pgmb_best *best)
{
    attempt a = {model, evidence, allowance, best, false};
    for (size_t i = 0; i < evidence.count; i++)
        best->assignment[evidence.observations[i].variable] = evidence.observations[i].state;
    if (STARTING_TICKS_PER_FACTOR * model->n_factors > pgmb_allowance_left(allowance))
        pgmb_allowance_run(job, allowance, start_greedily, &a);
    if (!pgmb_allowance_run(job, allowance, search, &a) && best->value == -INFINITY)
        pgmb_allowance_run(job, allowance, start_greedily, &a);
    if (best->value == -INFINITY)
        offer_guess(&a, best->assignment);
    if (best->upper == INFINITY)
        pgmb_best_bound(best, -INFINITY, bound_by_peaks(model));
    return a.is_proven;
}

void pgmb_anytime_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      pgmb_allowance *allowance, pgmb_answer *answer)
{
    pgmb_best *best = pgmb_best_new(job, model->n_variables);
    if (!pgmb_anytime_maximise(job, model, evidence, allowance, best))
        answer->status = PGMB_APPROXIMATE;
    if (best->value == -INFINITY)
        answer->message = PGMB_NONE_FOUND_MESSAGE;
    answer->map_assignment = (pgmb_indices){best->assignment, model->n_variables};
    answer->map_log_value = pgmb_real_of(best->value);
    answer->map_log_upper = pgmb_real_of(best->upper);
    answer->trace = pgmb_best_trace(job, best);
}
