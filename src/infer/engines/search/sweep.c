#include "infer/bounds/costs/ascent.h"
#include "infer/engines/search/proof.h"

/* Sweeps go on while doubling their number closes this share of the gap. Past a few sweeps the
 * share grows, since a bound that creeps is better served by presolving and deepening. */
static const double LEAST_CLOSING = 0.05;
static const double FEW_SWEEPS = 8;
/* Without chains they also go on, up to so many, while it makes this share of their whole gain. */
static const unsigned MOST_RISING_SWEEPS = 16;
static const double LEAST_RISE = 0.25;
/* A network whose sweeps have become this much quicker starts afresh. */
static const double SHRINKAGE = 0.7;

static void offer_decoded(const pgmb_proof *p, const pgmb_shifted *costs)
{
    pgmb_arena_mark mark = pgmb_job_mark(p->goal->job);
    uint32_t *decoded = PGMB_SCRATCH(p->goal->job, uint32_t, p->network->n_variables);
    pgmb_decode_costs(p->goal->job, costs, decoded);
    pgmb_goal_offer(p->goal, p->network, decoded);
    pgmb_job_rewind(p->goal->job, mark);
}

pgmb_sweeping pgmb_sweeping_of(const pgmb_proof *p)
{
    pgmb_job *job = p->goal->job;
    return (pgmb_sweeping){pgmb_shifted_of(job, p->network), pgmb_chains_of(job, p->network), 0};
}

pgmb_proof_outcome pgmb_sweep_on(pgmb_proof *p, pgmb_sweeping *s)
{
    pgmb_search_goal *goal = p->goal;
    double before = s->costs.constant;
    for (unsigned end = PGMB_MAX(2 * s->n_sweeps, 1); s->n_sweeps < end;) {
        pgmb_ascend(goal->job, &s->costs, &s->chains, goal->wanted.limit);
        pgmb_note_bound(p, s->costs.constant);
        bool is_last = ++s->n_sweeps == end;
        if (is_last && s->costs.constant < goal->wanted.limit)
            offer_decoded(p, &s->costs);
        if (s->costs.constant >= goal->wanted.limit)
            return PGMB_FINISHED;
        if (!pgmb_goal_spend(goal, p->network->sweep_ticks * (is_last ? 2 : 1) + s->chains.ticks))
            return PGMB_STOPPED;
    }
    p->last_gain = s->costs.constant - before;
    return PGMB_STILL_OPEN;
}

/* Chains take a few sweeps to show what they are worth. */
static bool has_stalled(const pgmb_proof *p, const pgmb_sweeping *s)
{
    if (s->chains.n_steps == 0 && s->n_sweeps < MOST_RISING_SWEEPS &&
        p->last_gain > LEAST_RISE * (s->costs.constant - p->network->constant))
        return false;
    double impatience = fmax(1, s->n_sweeps / FEW_SWEEPS);
    double gap = p->goal->wanted.limit - s->costs.constant;
    return s->n_sweeps >= (s->chains.n_steps > 0 ? FEW_SWEEPS : 2) &&
           p->last_gain < LEAST_CLOSING * impatience * impatience * gap;
}

pgmb_proof_outcome pgmb_raise_bound(pgmb_proof *p)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_sweeping sweeping = pgmb_sweeping_of(p);
    while (!has_stalled(p, &sweeping)) {
        pgmb_proof_outcome outcome = pgmb_sweep_on(p, &sweeping);
        if (outcome != PGMB_STILL_OPEN)
            return outcome;
    }
    double gap_before = pgmb_gap_of(p);
    double ticks_before = p->network->sweep_ticks;
    p->network = pgmb_presolve_whole(goal->job, &sweeping.costs, goal->wanted, goal->allowance);
    bool is_easier = p->network->sweep_ticks < SHRINKAGE * ticks_before ||
                     (p->is_root && pgmb_gap_of(p) < PGMB_NARROWING * gap_before);
    return is_easier || p->network->n_variables == 0 ? PGMB_SHRUNK : PGMB_STILL_OPEN;
}
