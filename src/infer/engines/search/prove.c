#include "infer/engines/search/prove.h"

#include "infer/bounds/costs/ascent.h"
#include "infer/engines/search/branch.h"
#include "infer/engines/search/narrow.h"
#include "infer/engines/search/proof.h"

/* Sweeps go on while doubling their number closes this share of the gap. Past a few sweeps the
 * share grows, since a bound that creeps is better served by presolving and deepening. */
static const double LEAST_CLOSING = 0.05;
static const double FEW_SWEEPS = 8;
/* A network whose sweeps have become this much quicker, or whose gap this much smaller, starts
 * afresh. */
static const double SHRINKAGE = 0.7;
static const double NARROWING = 0.6;

/* Deepening starts at no less than this share of the gap, and ends at that. */
static const double FIRST_DEPTH = 1.0 / 32;
static const double LAST_DEPTH = 0.5;

static const double SWEEPS_IN_FIRST_TURN = 20;
/* What branching gets of a turn while cycles are promising. */
static const double SHARE_BESIDE_CYCLES = 1.0 / 16;
/* Contraction is tried once it should take no more than so many turns, and may take twice that. */
static const double TURNS_OF_CONTRACTION = 4;

enum {
    RESTARTS_PER_REWIND = 4
};

/* ---- The local bound ---- */

static void offer_decoded(const pgmb_proof *p, const pgmb_shifted *costs)
{
    pgmb_arena_mark mark = pgmb_job_mark(p->goal->job);
    uint32_t *decoded = PGMB_SCRATCH(p->goal->job, uint32_t, p->network->n_variables);
    pgmb_decode_costs(p->goal->job, costs, decoded);
    pgmb_goal_offer(p->goal, p->network, decoded);
    pgmb_job_rewind(p->goal->job, mark);
}

/* Chains take a few sweeps to show what they are worth. */
static bool has_stalled(const pgmb_proof *p, const pgmb_chains *chains, double n_sweeps, double gap)
{
    double impatience = fmax(1, n_sweeps / FEW_SWEEPS);
    return n_sweeps >= (chains->n_steps > 0 ? FEW_SWEEPS : 2) &&
           p->last_gain < LEAST_CLOSING * impatience * impatience * gap;
}

static pgmb_proof_outcome raise_bound(pgmb_proof *p)
{
    pgmb_search_goal *goal = p->goal;
    const pgmb_cost_network *network = p->network;
    pgmb_shifted costs = pgmb_shifted_of(goal->job, network);
    pgmb_chains chains = pgmb_chains_of(goal->job, network);
    double before = costs.constant;
    for (unsigned n_sweeps = 1;; n_sweeps++) {
        pgmb_ascend(goal->job, &costs, &chains, goal->wanted.limit);
        pgmb_note_bound(p, costs.constant);
        bool is_doubled = (n_sweeps & (n_sweeps - 1)) == 0;
        if (is_doubled && costs.constant < goal->wanted.limit)
            offer_decoded(p, &costs);
        if (costs.constant >= goal->wanted.limit)
            return PGMB_FINISHED;
        if (!pgmb_goal_spend(goal, network->sweep_ticks * (is_doubled ? 2 : 1) + chains.ticks))
            return PGMB_STOPPED;
        if (!is_doubled)
            continue;
        p->last_gain = costs.constant - before;
        before = costs.constant;
        if (has_stalled(p, &chains, n_sweeps, goal->wanted.limit - costs.constant))
            break;
    }
    double gap_before = pgmb_gap_of(p);
    p->network = pgmb_presolve_whole(goal->job, &costs, goal->wanted, goal->allowance);
    bool is_easier = p->network->sweep_ticks < SHRINKAGE * network->sweep_ticks ||
                     (p->is_root && pgmb_gap_of(p) < NARROWING * gap_before);
    return is_easier || p->network->n_variables == 0 ? PGMB_SHRUNK : PGMB_UNDECIDED;
}

/* ---- Deepening ---- */

static bool search_below(const pgmb_proof *p, double ceiling)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    pgmb_shifted costs = pgmb_unshifted(p->network);
    goal->wanted.limit = ceiling;
    goal->progress = 0;
    bool is_finished = pgmb_search_subtree(
        goal, pgmb_presolve_whole(goal->job, &costs, goal->wanted, goal->allowance), 1);
    goal->wanted.limit = goal->limit;
    goal->progress = 0;
    pgmb_job_rewind(goal->job, mark);
    return is_finished;
}

/* Searches as if the limit were just above the bound, and raises it until an assignment is below it
 * or the true limit is near. Few states survive a low limit, and each search raises the bound. */
static pgmb_proof_outcome deepen(const pgmb_proof *p)
{
    pgmb_search_goal *goal = p->goal;
    double base = p->network->constant;
    double depth = fmax(p->last_gain, FIRST_DEPTH * pgmb_gap_of(p));
    double restart_limit = goal->restart_limit;
    goal->restart_limit = 0;
    while (depth < LAST_DEPTH * (goal->limit - base)) {
        double ceiling = floor(base + depth) + 1;
        if (ceiling > goal->bound && !search_below(p, ceiling))
            return PGMB_STOPPED;
        if (goal->limit <= ceiling)
            return PGMB_FINISHED;
        pgmb_note_bound(p, ceiling);
        depth *= 2;
    }
    goal->restart_limit = restart_limit;
    return PGMB_UNDECIDED;
}

/* ---- Taking turns ---- */

typedef struct turns {
    pgmb_depth_first branching;
    pgmb_cycle_bound tightening;
    double contraction_ticks; /* that it should take; not a number until they are guessed */
    bool may_deepen;
} turns;

static bool try_contracting(const pgmb_proof *p, turns *t, double ticks)
{
    if (isnan(t->contraction_ticks))
        t->contraction_ticks = pgmb_contraction_ticks(p->goal, p->network);
    double affordable = TURNS_OF_CONTRACTION * ticks;
    if (t->contraction_ticks >= affordable)
        return false;
    /* If it fails, it waits for four turns. */
    t->contraction_ticks = 8 * affordable;
    return pgmb_try_contracting(p->goal, p->network, 2 * affordable);
}

static pgmb_proof_outcome take_turn(const pgmb_proof *p, turns *t, double ticks)
{
    pgmb_search_goal *goal = p->goal;
    bool has_cycles = t->tightening.is_promising && t->tightening.n_turns > 0;
    if (!pgmb_branch(&t->branching, has_cycles ? SHARE_BESIDE_CYCLES * ticks : ticks))
        return PGMB_STOPPED;
    if (t->branching.is_finished || try_contracting(p, t, ticks))
        return PGMB_FINISHED;
    if (t->tightening.is_promising) {
        /* A restart would lose the cycles. */
        if (p->is_root)
            goal->restart_limit = 0;
        return pgmb_bound_by_cycles(p, &t->tightening, ticks);
    }
    /* A subtree that is cut out is searched to its end, so that waits until the others have had a
     * turn. */
    t->branching.subsearch = pgmb_search_subtree;
    if (!t->may_deepen || goal->cost == INFINITY)
        return PGMB_UNDECIDED;
    t->may_deepen = false;
    return deepen(p);
}

static pgmb_proof_outcome take_turns(const pgmb_proof *p)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    turns t = {pgmb_depth_first_of(goal, p->network, p->weight), pgmb_cycle_bound_of(p->network),
               goal->wanted.keeps_all ? INFINITY : NAN, p->is_root && goal->deepens};
    if (p->is_root)
        goal->restart_limit = p->network->constant + NARROWING * pgmb_gap_of(p);
    double ticks = SWEEPS_IN_FIRST_TURN * p->network->sweep_ticks;
    pgmb_proof_outcome outcome = PGMB_UNDECIDED;
    while (outcome == PGMB_UNDECIDED) {
        outcome = take_turn(p, &t, ticks);
        ticks *= 2;
    }
    pgmb_job_rewind(goal->job, mark);
    return outcome;
}

static pgmb_proof_outcome take_step(pgmb_proof *p)
{
    pgmb_note_bound(p, p->network->constant);
    if (pgmb_gap_of(p) <= 0)
        return PGMB_FINISHED;
    if (p->network->n_variables == 0) {
        pgmb_goal_offer(p->goal, p->network, NULL);
        return PGMB_FINISHED;
    }
    pgmb_proof_outcome outcome = pgmb_split_components(p);
    if (outcome == PGMB_UNDECIDED)
        outcome = raise_bound(p);
    return outcome == PGMB_UNDECIDED ? take_turns(p) : outcome;
}

bool pgmb_search_subtree(pgmb_search_goal *goal, const pgmb_cost_network *network, double weight)
{
    pgmb_proof p = {goal, network, weight, .is_root = false};
    double progress = goal->progress;
    pgmb_proof_outcome outcome = PGMB_SHRUNK;
    while (outcome == PGMB_SHRUNK)
        outcome = take_step(&p);
    if (outcome == PGMB_FINISHED)
        goal->progress = progress + weight;
    return outcome == PGMB_FINISHED;
}

bool pgmb_prove(pgmb_search_goal *goal, const pgmb_cost_network **rest)
{
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    pgmb_proof p = {goal, goal->top, 1, .is_root = true};
    pgmb_proof_outcome outcome = PGMB_SHRUNK;
    for (unsigned n_restarts = 0;
         outcome == PGMB_SHRUNK || (outcome == PGMB_STOPPED && pgmb_goal_spend(goal, 0));) {
        /* A restart keeps the network that it had reached, and each of those takes memory. */
        if (outcome == PGMB_STOPPED && ++n_restarts % RESTARTS_PER_REWIND == 0) {
            pgmb_job_rewind(goal->job, mark);
            p.network = goal->top;
        }
        goal->progress = 0;
        outcome = take_step(&p);
        goal->restart_limit = 0;
    }
    if (rest)
        *rest = p.network;
    return outcome == PGMB_FINISHED;
}
