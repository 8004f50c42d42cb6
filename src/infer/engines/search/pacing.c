#include "infer/engines/search/pacing.h"

#include "infer/engines/search/narrow.h"

/* Local search first gets a turn after the proof has had this many sweeps' worth. From then on it
 * gets these ticks for each of the proof's. */
static const double FIRST_TURN = 100;
static const double LEAST_SHARE = 0.15;
static const double SHARE_WHILE_IMPROVING = 1;
static const double SHARE_WHEN_HOPELESS = 4;
static const double TICKS_OF_HEAD_START = 2e7; /* in which the least share holds */
static const double TURN_GROWTH = 0.2; /* the proof's next turn, as a share of its ticks so far */

/* Only the planner can tell how narrow a network is. It is asked about the top one when contraction
 * might take under half of so many times the proof's effort, and again when that has grown as much.
 */
static const double CONTRACTION_EFFORTS = 4;
/* It waits longer for a proof that has only this share of its gap left. */
static const double NEARLY_DONE = 0.03;

/* A proof is hopeless if, after this long, doubling its effort has closed less than this share of
 * the gap, and at its pace it would need this many allowances. */
static const double TICKS_BEFORE_JUDGING = 5e7;
static const double LEAST_CLOSING = 0.2;
static const double HOPELESS_ALLOWANCES = 100;
/* The share of the allowance after which a hopeless proof is given up. */
static const double SHARE_BEFORE_GIVING_UP = 0.03;

pgmb_pacing pgmb_pacing_new(const pgmb_allowance *allowance, bool needs_proof, bool may_contract)
{
    return (pgmb_pacing){needs_proof, may_contract, .resumed_at = allowance->spent,
                         .judged_gap = INFINITY};
}

void pgmb_pacing_start(pgmb_pacing *p, pgmb_search_goal *goal)
{
    goal->next_pause = goal->allowance->spent + FIRST_TURN * goal->top->sweep_ticks;
    p->improver = pgmb_improver_of(goal);
}

static void try_contracting(pgmb_pacing *p, pgmb_search_goal *goal)
{
    bool is_nearly_done =
        goal->limit - goal->bound < NEARLY_DONE * (goal->limit - goal->top->constant);
    if (is_nearly_done && p->proving < TICKS_BEFORE_JUDGING * CONTRACTION_EFFORTS)
        return;
    if (p->contract_at == 0)
        p->contract_at = 2 * pgmb_hoped_contraction_ticks(goal, goal->top) / CONTRACTION_EFFORTS;
    if (p->proving < p->contract_at)
        return;
    p->contract_at = CONTRACTION_EFFORTS * p->proving;
    p->is_contracted = pgmb_try_contracting(goal, goal->top, CONTRACTION_EFFORTS * p->proving);
    goal->has_given_up |= p->is_contracted;
}

static bool is_hopeless(pgmb_pacing *p, const pgmb_search_goal *goal)
{
    if (p->proving >= 2 * p->judged_at) {
        double gap = goal->limit - goal->bound;
        p->is_stalled = gap > (1 - LEAST_CLOSING) * p->judged_gap;
        p->judged_at = p->proving;
        p->judged_gap = gap;
    }
    double most = HOPELESS_ALLOWANCES * (p->proving + pgmb_allowance_left(goal->allowance));
    return p->proving > TICKS_BEFORE_JUDGING && p->is_stalled && p->proving > goal->progress * most;
}

static bool may_give_up(const pgmb_allowance *allowance)
{
    double whole = allowance->spent + pgmb_allowance_left(allowance);
    return allowance->spent > SHARE_BEFORE_GIVING_UP * whole;
}

/* The ticks that local search gets for each of the proof's. */
static double share_for_improving(const pgmb_pacing *p, bool is_proof_hopeless)
{
    if (is_proof_hopeless && !p->needs_proof)
        return SHARE_WHEN_HOPELESS;
    bool is_improving = p->improving < 2 * p->improved_at;
    return is_improving && p->proving > TICKS_OF_HEAD_START ? SHARE_WHILE_IMPROVING : LEAST_SHARE;
}

static void spend_credit(pgmb_pacing *p, pgmb_search_goal *goal)
{
    double spent_before = goal->allowance->spent;
    double cost_before = goal->cost;
    pgmb_improve(p->improver, p->credit);
    double ticks = goal->allowance->spent - spent_before;
    p->credit -= ticks;
    p->improving += ticks;
    if (goal->cost < cost_before)
        p->improved_at = p->improving;
}

void pgmb_pacing_pause(pgmb_pacing *p, pgmb_search_goal *goal)
{
    double turn = goal->allowance->spent - p->resumed_at;
    p->proving += turn;
    if (p->may_contract)
        try_contracting(p, goal);

    bool is_proof_hopeless = is_hopeless(p, goal);
    if (is_proof_hopeless && p->needs_proof && may_give_up(goal->allowance))
        goal->has_given_up = true;
    p->credit += share_for_improving(p, is_proof_hopeless) * turn;
    if (p->credit > 0 && !goal->has_given_up)
        spend_credit(p, goal);

    p->resumed_at = goal->allowance->spent;
    goal->next_pause = p->resumed_at + TURN_GROWTH * p->proving;
}
