#include "infer/engines/search/proof.h"
#include "infer/engines/search/prove.h"

static pgmb_indices largest_component(pgmb_index_rows components)
{
    pgmb_indices largest = pgmb_row(components, 0);
    for (size_t i = 1; i < components.n_rows; i++)
        largest = pgmb_row(components, i).count > largest.count ? pgmb_row(components, i) : largest;
    return largest;
}

/* Adds the least cost of the part to its constant, and writes the states that have it. */
static pgmb_proof_outcome solve_component(const pgmb_proof *p, pgmb_network_part *part,
                                          uint32_t *held)
{
    pgmb_job *job = p->goal->job;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_shifted costs = pgmb_unshifted(p->network);
    pgmb_cost_network *component =
        pgmb_presolve(pgmb_draft_of(job, &costs, *part), p->goal->wanted, p->goal->allowance);
    pgmb_search_goal goal = pgmb_goal_for(p->goal, component, p->goal->wanted.limit);
    goal.stop_at = p->goal->stop_at + p->goal->paused;
    goal.deepens = p->is_root && p->goal->deepens;
    pgmb_proof_outcome result = PGMB_STOPPED;
    if (pgmb_prove(&goal, NULL))
        result = goal.cost < INFINITY ? PGMB_STILL_OPEN : PGMB_FINISHED;
    if (result == PGMB_STILL_OPEN) {
        pgmb_lift_states(component, goal.assignment, held);
        part->constant = goal.cost;
    }
    pgmb_job_rewind(job, mark);
    return result;
}

pgmb_proof_outcome pgmb_split_components(pgmb_proof *p)
{
    pgmb_job *job = p->goal->job;
    const pgmb_cost_network *network = p->network;
    uint32_t n = network->n_variables;
    if (p->goal->wanted.keeps_all || network->n_components == 1)
        return PGMB_STILL_OPEN;
    pgmb_index_rows components = {pgmb_all_indices(job, n), network->components,
                                  network->n_components};
    uint32_t *held = PGMB_SCRATCH(job, uint32_t, n);
    pgmb_indices largest = largest_component(components);
    pgmb_network_part part = {.constant = network->constant, .numbers = pgmb_unset_indices(job, n)};
    for (size_t i = 0; i < components.n_rows; i++) {
        part.variables = pgmb_row(components, i);
        pgmb_proof_outcome result = part.variables.values == largest.values
                                        ? PGMB_STILL_OPEN
                                        : solve_component(p, &part, held);
        if (result != PGMB_STILL_OPEN)
            return result;
        if (!pgmb_goal_spend(p->goal, 0))
            return PGMB_STOPPED;
    }
    part.variables = largest;
    pgmb_shifted costs = pgmb_unshifted(network);
    pgmb_cost_network *rest =
        pgmb_presolve(pgmb_draft_of(job, &costs, part), p->goal->wanted, p->goal->allowance);
    rest->held = held;
    p->network = rest;
    return PGMB_SHRUNK;
}
