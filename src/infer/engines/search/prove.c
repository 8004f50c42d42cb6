#include "infer/engines/search/prove.h"

#include "infer/engines/search/branch.h"
#include "infer/engines/search/narrow.h"
#include "infer/engines/search/proof.h"

/* Deepening starts at no less than this share of the gap, and ends at that. */
static const double FIRST_DEPTH = 1.0 / 32;
static const double LAST_DEPTH = 0.5;

/* It gets a turn's ticks, or more while that is still little. */
static const double TURNS_OF_DEEPENING = 8;
static const double FEW_TICKS = 5e7;

static const double SWEEPS_IN_FIRST_TURN = 20;
/* What branching gets of a turn beside cycles, or if it has searched only this share of its tree.
 */
static const double SMALL_SHARE = 1.0 / 16;
static const double NO_PROGRESS = 1e-15;
/* Sweeps get further turns while each closes this share of the gap. */
static const double LEAST_CLOSING = 0.02;
/* Contraction is tried once it should take no more than so many turns, and may take twice that. */
static const double TURNS_OF_CONTRACTION = 4;

enum {
    RESTARTS_PER_REWIND = 4
};

typedef struct turns {
    pgmb_proof *proof;
    pgmb_depth_first branching;
    pgmb_cycle_bound cycles;
    pgmb_sweeping sweeping;
    bool is_sweeping;
    double depth;             /* of the next deepening, above the constant; infinite for none */
    double contraction_ticks; /* that it should take; not a number until they are guessed */
} turns;

static pgmb_proof_outcome outcome_so_far(const pgmb_proof *p)
{
    return pgmb_goal_spend(p->goal, 0) ? PGMB_STILL_OPEN : PGMB_STOPPED;
}

static bool search_below(const pgmb_proof *p, double ceiling, double ticks)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    pgmb_shifted costs = pgmb_unshifted(p->network);
    pgmb_search_goal before = *goal;
    goal->wanted.limit = ceiling;
    goal->restart_limit = 0;
    bool is_finished = pgmb_search_briefly(
        goal, pgmb_presolve_whole(goal->job, &costs, goal->wanted, goal->allowance), ticks);
    goal->wanted.limit = goal->limit;
    goal->restart_limit = before.restart_limit;
    pgmb_job_rewind(goal->job, mark);
    return is_finished;
}

/* Searches as if the limit were just above the bound, and raises it until an assignment is below it
 * or the true limit is near. Few states survive a low limit, and each search raises the bound. */
static pgmb_proof_outcome deepen(turns *t, double ticks)
{
    const pgmb_proof *p = t->proof;
    pgmb_search_goal *goal = p->goal;
    t->depth = fmax(t->depth, FIRST_DEPTH * pgmb_gap_of(p));
    while (t->depth < LAST_DEPTH * pgmb_gap_of(p)) {
        double ceiling = floor(p->network->constant + t->depth) + 1;
        if (ceiling > goal->bound && !search_below(p, ceiling, ticks))
            break;
        if (goal->limit <= ceiling)
            return PGMB_FINISHED;
        pgmb_note_bound(p, ceiling);
        t->depth *= 2;
    }
    return outcome_so_far(p);
}

/* On a large network the local bound can go on rising for thousands of sweeps. */
static pgmb_proof_outcome sweep_on(turns *t, double ticks)
{
    pgmb_proof *p = t->proof;
    const pgmb_shifted *costs = &t->sweeping.costs;
    if (t->sweeping.n_sweeps == 0)
        t->sweeping = pgmb_sweeping_of(p);
    double sweep_ticks = p->network->sweep_ticks + t->sweeping.chains.ticks;
    while (t->is_sweeping && 2 * t->sweeping.n_sweeps * sweep_ticks < ticks) {
        pgmb_proof_outcome outcome = pgmb_sweep_on(p, &t->sweeping);
        if (outcome != PGMB_STILL_OPEN)
            return outcome;
        double gap = p->goal->wanted.limit - costs->constant;
        if (gap < PGMB_NARROWING * pgmb_gap_of(p)) {
            p->network =
                pgmb_presolve_whole(p->goal->job, costs, p->goal->wanted, p->goal->allowance);
            return PGMB_SHRUNK;
        }
        t->is_sweeping =
            t->sweeping.n_sweeps < SWEEPS_IN_FIRST_TURN || p->last_gain > LEAST_CLOSING * gap;
    }
    return PGMB_STILL_OPEN;
}

static bool try_contracting(turns *t, double ticks)
{
    const pgmb_proof *p = t->proof;
    if (isnan(t->contraction_ticks))
        t->contraction_ticks = pgmb_contraction_ticks(p->goal, p->network);
    double affordable = TURNS_OF_CONTRACTION * ticks;
    if (t->contraction_ticks >= affordable)
        return false;
    /* If it fails, it waits for four turns. */
    t->contraction_ticks = 8 * affordable;
    return pgmb_try_contracting(p->goal, p->network, 2 * affordable);
}

static bool branch_on(turns *t, double ticks)
{
    const pgmb_search_goal *goal = t->proof->goal;
    bool has_cycles = t->cycles.is_promising && t->cycles.n_turns > 0;
    bool is_lost = t->proof->is_root && goal->cost < INFINITY &&
                   ticks > FEW_TICKS / TURNS_OF_DEEPENING && goal->progress < NO_PROGRESS;
    /* A subtree that is cut out is searched to its end, so that waits until the others have had a
     * turn. */
    bool may_cut_out =
        !has_cycles && !is_lost && ticks > SWEEPS_IN_FIRST_TURN * t->proof->network->sweep_ticks;
    t->branching.subsearch = may_cut_out ? pgmb_search_subtree : NULL;
    return pgmb_branch(&t->branching, has_cycles || is_lost ? SMALL_SHARE * ticks : ticks);
}

static pgmb_proof_outcome take_turn(turns *t, double ticks)
{
    pgmb_proof *p = t->proof;
    if (!branch_on(t, ticks))
        return PGMB_STOPPED;
    if (t->branching.is_finished || try_contracting(t, ticks))
        return PGMB_FINISHED;
    if (t->cycles.is_promising) {
        /* A restart would lose the cycles. */
        if (p->is_root)
            p->goal->restart_limit = 0;
        return pgmb_bound_by_cycles(p, &t->cycles, ticks);
    }
    if (p->goal->cost == INFINITY)
        return PGMB_STILL_OPEN;
    pgmb_proof_outcome outcome =
        deepen(t, fmax(ticks, fmin(TURNS_OF_DEEPENING * ticks, FEW_TICKS)));
    return outcome == PGMB_STILL_OPEN && t->is_sweeping ? sweep_on(t, ticks) : outcome;
}

static pgmb_proof_outcome take_turns(pgmb_proof *p)
{
    pgmb_search_goal *goal = p->goal;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    bool deepens = p->is_root && goal->deepens;
    turns t = {p,
               pgmb_depth_first_of(goal, p->network, p->weight),
               pgmb_cycle_bound_of(p->network),
               .is_sweeping = deepens,
               .depth = deepens ? p->last_gain : INFINITY,
               .contraction_ticks = goal->wanted.keeps_all ? INFINITY : NAN};
    if (p->is_root)
        goal->restart_limit = p->network->constant + PGMB_NARROWING * pgmb_gap_of(p);
    double ticks = SWEEPS_IN_FIRST_TURN * p->network->sweep_ticks;
    pgmb_proof_outcome outcome = PGMB_STILL_OPEN;
    while (outcome == PGMB_STILL_OPEN) {
        outcome = take_turn(&t, ticks);
        ticks *= 2;
    }
    if (outcome != PGMB_SHRUNK)
        pgmb_job_rewind(goal->job, mark);
    return outcome;
}

static pgmb_proof_outcome take_step(pgmb_proof *p)
{
    pgmb_note_bound(p, p->network->constant);
    if (pgmb_gap_of(p) <= 0)
        return PGMB_FINISHED;
    if (p->network->n_variables == 0) {
        pgmb_goal_offer(p->goal, p->network, &(uint32_t){0});
        return PGMB_FINISHED;
    }
    pgmb_proof_outcome outcome = pgmb_split_components(p);
    if (outcome == PGMB_STILL_OPEN)
        outcome = pgmb_raise_bound(p);
    return outcome == PGMB_STILL_OPEN ? take_turns(p) : outcome;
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

bool pgmb_search_briefly(pgmb_search_goal *goal, const pgmb_cost_network *network, double ticks)
{
    double stop_at = goal->stop_at;
    goal->stop_at = fmin(stop_at, pgmb_goal_clock(goal) + ticks);
    bool is_finished = pgmb_search_subtree(goal, network, 0);
    goal->stop_at = stop_at;
    return is_finished;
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
