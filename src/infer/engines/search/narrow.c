#include "infer/engines/search/narrow.h"

#include "infer/bounds/costs/convert.h"
#include "infer/contract/exact.h"
#include "infer/plan/order.h"

/* Dividing costs by this keeps them exact, and makes logs of an everyday size. */
static const double COSTS_PER_LOG = 0x1p44;
/* Past a quick contraction, the best plans cost about this power of what a greedy order suggests.
 */
static const double QUICK_TICKS = 1.5e6;
static const double HOPED_POWER = 0.35;
static const double MOST_PLANNING_TICKS_PER_FACTOR = 1e5;
static const double SWEEPS_TO_GUESS = 10;
static const double TICKS_PER_FACTOR = 1000; /* of planning and setting up */

enum {
    PROBE_SIZE = 3000, /* variables */
    LEAST_PROBED = 2 * PROBE_SIZE,
    HOPELESS_BITS = 56
};

/* A greedy order of a huge network takes many seconds, and a whole is no narrower than its parts.
 */
static bool has_hopeless_part(pgmb_job *job, const pgmb_model *outline)
{
    if (outline->n_variables < LEAST_PROBED)
        return false;
    pgmb_incidence incidence = pgmb_incidence_of(job, outline);
    return pgmb_order_nearby(job, outline, incidence, outline->n_variables / 2, PROBE_SIZE)
               .log2_largest > HOPELESS_BITS;
}

double pgmb_contraction_ticks(pgmb_search_goal *goal, const pgmb_cost_network *network)
{
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    pgmb_model outline = pgmb_outline_of_network(goal->job, network);
    double work = has_hopeless_part(goal->job, &outline)
                      ? INFINITY
                      : pgmb_guess_cost(goal->job, &outline).contracting;
    pgmb_job_rewind(goal->job, mark);
    pgmb_allowance_spend(goal->job, goal->allowance, SWEEPS_TO_GUESS * network->sweep_ticks);
    return work / PGMB_WORK_PER_TICK + TICKS_PER_FACTOR * outline.n_factors;
}

double pgmb_hoped_contraction_ticks(pgmb_search_goal *goal, const pgmb_cost_network *network)
{
    double ticks = pgmb_contraction_ticks(goal, network);
    return fmin(ticks, QUICK_TICKS * pow(ticks / QUICK_TICKS, HOPED_POWER));
}

typedef struct contraction {
    const pgmb_cost_network *network;
    uint32_t *assignment;
    bool is_possible;
} contraction;

static void contract(pgmb_job *job, void *context)
{
    contraction *c = context;
    pgmb_model model = pgmb_model_of_network(job, c->network, COSTS_PER_LOG);
    pgmb_reduction reduction = pgmb_simplify_fully(job, &model, (pgmb_evidence){0});
    pgmb_contract_map(job, &reduction, c->assignment);
}

static void contract_if_possible(pgmb_job *job, void *context)
{
    contraction *c = context;
    pgmb_status status = pgmb_job_run(job, contract, c);
    if (status != PGMB_OK && status != PGMB_IMPOSSIBLE)
        pgmb_job_unwind(job, status);
    c->is_possible = status == PGMB_OK;
}

void pgmb_contract_network(pgmb_search_goal *goal, const pgmb_cost_network *network)
{
    contraction c = {network, PGMB_SCRATCH(goal->job, uint32_t, network->n_variables), false};
    contract_if_possible(goal->job, &c);
    if (c.is_possible)
        pgmb_goal_offer(goal, network, c.assignment);
}

bool pgmb_try_contracting(pgmb_search_goal *goal, const pgmb_cost_network *network, double ticks)
{
    contraction c = {network, PGMB_SCRATCH(goal->job, uint32_t, network->n_variables), false};
    pgmb_allowance slice = pgmb_allowance_slice(goal->allowance, ticks);
    bool is_done = pgmb_allowance_try(goal->job, &slice, contract_if_possible, &c);
    /* A planner that finds nothing takes up to as long as the run was allowed. */
    double n_factors = (double)network->n_tables + network->n_variables;
    double planning =
        is_done ? slice.spent : fmin(slice.ticks, MOST_PLANNING_TICKS_PER_FACTOR * n_factors);
    pgmb_allowance_spend(goal->job, goal->allowance, planning + TICKS_PER_FACTOR * n_factors);
    if (is_done && c.is_possible)
        pgmb_goal_offer(goal, network, c.assignment);
    return is_done;
}
