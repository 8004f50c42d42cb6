#include "infer/bounds/costs/ascent.h"
#include "infer/engines/search/proof.h"

/* Cycles are tried where this share of the tables are pairs of two states each, and are kept on
 * while a turn closes this share of the gap. */
static const double LEAST_BINARY_SHARE = 0.5;
static const double LEAST_CLOSING = 0.05;
static const uint32_t TURNS_ON_TRUST = 2;
/* Of the mean weight of an edge. */
static const double FIRST_MARGIN = 1.0 / 16;
static const double SHARE_OF_CORE = 0.5;

pgmb_cycle_bound pgmb_cycle_bound_of(const pgmb_cost_network *network)
{
    uint32_t count = 0;
    for (uint32_t t = 0; t < network->n_tables; t++)
        count += network->tables[t].n_entries == 4;
    return (pgmb_cycle_bound){.is_promising = count > LEAST_BINARY_SHARE * network->n_tables};
}

static pgmb_packing start_packing(const pgmb_proof *p)
{
    pgmb_job *job = p->goal->job;
    uint32_t *singled = PGMB_SCRATCH(job, uint32_t, p->network->n_variables);
    pgmb_shifted costs = pgmb_shifted_of(job, p->network);
    pgmb_decode_costs(job, &costs, singled);
    return pgmb_packing_of(job, pgmb_cut_graph_of(job, p->network, singled, p->goal->wanted.limit));
}

/* Searches what is left if the edges with more slack than the margin go as the bound says. Their
 * ends merge, which leaves a far narrower network. */
static bool search_core(const pgmb_proof *p, const pgmb_packing *packing, double margin,
                        double ticks)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    pgmb_shifted costs = pgmb_unshifted(pgmb_without_costly_cuts(packing, margin));
    pgmb_cost_network *core = pgmb_presolve_whole(goal->job, &costs, goal->wanted, goal->allowance);
    core->parent = p->network;
    bool is_finished = pgmb_search_briefly(goal, core, ticks);
    pgmb_job_rewind(goal->job, mark);
    return is_finished;
}

/* Small cores give good assignments. One whose margin is the whole gap has every wanted one. */
static pgmb_proof_outcome search_cores(const pgmb_proof *p, const pgmb_packing *packing,
                                       double ticks)
{
    pgmb_search_goal *goal = p->goal;
    double margin = FIRST_MARGIN * packing->unit;
    while (pgmb_goal_spend(goal, 0)) {
        margin = fmin(margin, goal->wanted.limit - packing->bound + 1);
        if (!search_core(p, packing, margin, ticks))
            break;
        if (packing->bound + margin >= goal->wanted.limit)
            return PGMB_FINISHED;
        pgmb_note_bound(p, packing->bound + margin);
        margin *= 2;
    }
    return pgmb_goal_spend(goal, 0) ? PGMB_STILL_OPEN : PGMB_STOPPED;
}

pgmb_proof_outcome pgmb_bound_by_cycles(const pgmb_proof *p, pgmb_cycle_bound *t, double ticks)
{
    pgmb_search_goal *goal = p->goal;
    if (t->n_turns++ == 0)
        t->packing = start_packing(p);
    double gap_before = goal->wanted.limit - t->packing.bound;
    double end = pgmb_goal_clock(goal) + ticks;
    do {
        pgmb_pack_cycles(&t->packing, goal->allowance);
        pgmb_note_bound(p, t->packing.bound);
        if (t->packing.bound >= goal->wanted.limit)
            return PGMB_FINISHED;
    } while (pgmb_goal_spend(goal, 0) && pgmb_goal_clock(goal) < end);
    pgmb_proof_outcome outcome = search_cores(p, &t->packing, SHARE_OF_CORE * ticks);
    double gap = goal->wanted.limit - t->packing.bound;
    t->is_promising = t->n_turns <= TURNS_ON_TRUST || gap < (1 - LEAST_CLOSING) * gap_before ||
                      gap < LEAST_CLOSING * pgmb_gap_of(p);
    return outcome;
}
