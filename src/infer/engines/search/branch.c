#include "infer/engines/search/branch.h"

static const double TICKS_PER_NODE = 60;
static const double TICKS_PER_CANDIDATE = 2;

/* A branch is cut out if it has at most this share of the states, and its sibling took as long as
 * so many sweeps over it would, which is about what cutting it out takes. */
static const double MOST_SHARE_CUT_OUT = 0.7;
static const double SWEEPS_TO_CUT_OUT = 30;

enum {
    /* A variable with more states has them halved, and does not try one at a time. */
    MOST_UNSPLIT = 10
};

/* The first branch keeps a range of states, and the second the others. */
typedef struct pgmb_decision {
    pgmb_checkpoint before;
    uint32_t variable;
    uint32_t first;
    uint32_t end;
    double weight; /* of each branch */
    double spent;  /* on the goal's clock, when the first began */
} decision;

pgmb_depth_first pgmb_depth_first_of(pgmb_search_goal *goal, const pgmb_cost_network *network,
                                     double weight)
{
    pgmb_job *job = goal->job;
    return (pgmb_depth_first){goal,
                              pgmb_consistency_of(job, network, goal->wanted.limit),
                              .decisions = PGMB_SCRATCH(job, decision, pgmb_n_states(network)),
                              .weight = weight,
                              .last_failed = PGMB_NONE,
                              .assignment = pgmb_unset_indices(job, network->n_variables),
                              .numbers = pgmb_unset_indices(job, network->n_variables)};
}

static uint32_t choose_variable(pgmb_depth_first *b)
{
    pgmb_consistency *c = &b->consistency;
    if (b->last_failed != PGMB_NONE && c->sizes[b->last_failed] > 1)
        return b->last_failed;
    b->last_failed = PGMB_NONE;
    uint32_t best = c->open[0];
    for (uint32_t i = 1; i < c->n_open; i++) {
        uint32_t v = c->open[i];
        double lead = (c->weights[v] + 1) * c->sizes[best] - (c->weights[best] + 1) * c->sizes[v];
        if (lead > 0 || (lead == 0 && c->dearest[v] > c->dearest[best]))
            best = v;
    }
    c->ticks += TICKS_PER_CANDIDATE * c->n_open;
    return best;
}

/* That of the last assignment, or else the one that the bound favours. */
static uint32_t choose_state(const pgmb_depth_first *b, uint32_t v)
{
    const pgmb_consistency *c = &b->consistency;
    const double *unary = pgmb_unary_of(&c->costs, v);
    if (b->assignment[v] != PGMB_NONE && unary[b->assignment[v]] < INFINITY)
        return b->assignment[v];
    const uint32_t *states = pgmb_states_of(c, v);
    uint32_t best = c->best[v];
    for (uint32_t i = 0; unary[best] > 0; i++)
        best = states[i];
    return best;
}

/* The half of a variable's states, in their order, that has the chosen one. */
static void halve(const pgmb_consistency *c, decision *d)
{
    const double *unary = pgmb_unary_of(&c->costs, d->variable);
    uint32_t middle = 0;
    for (uint32_t n_below = 0; n_below < c->sizes[d->variable] / 2; middle++)
        n_below += unary[middle] < INFINITY;
    bool is_low = d->first < middle;
    d->first = is_low ? 0 : middle;
    d->end = is_low ? middle : c->costs.network->cardinalities[d->variable];
}

static void descend(pgmb_depth_first *b)
{
    pgmb_consistency *c = &b->consistency;
    uint32_t v = choose_variable(b);
    uint32_t state = choose_state(b, v);
    decision *d = &b->decisions[b->depth++];
    b->weight /= 2;
    *d =
        (decision){pgmb_checkpoint_of(c), v, state, state + 1, b->weight, pgmb_goal_clock(b->goal)};
    if (c->sizes[v] > MOST_UNSPLIT)
        halve(c, d);
    b->last_branch = 0;
    pgmb_restrict_states(c, v, d->first, d->end, true);
}

static void backtrack(pgmb_depth_first *b)
{
    if (b->depth == 0) {
        b->is_finished = true;
        return;
    }
    const decision *d = &b->decisions[--b->depth];
    pgmb_undo_to(&b->consistency, d->before);
    b->weight = d->weight;
    b->last_branch = pgmb_goal_clock(b->goal) - d->spent;
    pgmb_restrict_states(&b->consistency, d->variable, d->first, d->end, false);
}

static void offer_leaf(pgmb_depth_first *b)
{
    const pgmb_cost_network *network = b->consistency.costs.network;
    for (uint32_t v = 0; v < network->n_variables; v++)
        b->assignment[v] = pgmb_states_of(&b->consistency, v)[0];
    pgmb_goal_offer(b->goal, network, b->assignment);
    b->consistency.ticks += network->sweep_ticks / 4;
}

static bool is_worth_cutting_out(const pgmb_depth_first *b)
{
    const pgmb_consistency *c = &b->consistency;
    const pgmb_cost_network *network = c->costs.network;
    double share = 1 - (double)c->n_removed / (pgmb_n_states(network) - network->n_variables);
    return b->subsearch && share <= MOST_SHARE_CUT_OUT &&
           b->last_branch > SWEEPS_TO_CUT_OUT * share * network->sweep_ticks;
}

static bool search_apart(pgmb_depth_first *b)
{
    pgmb_search_goal *goal = b->goal;
    pgmb_consistency *c = &b->consistency;
    pgmb_arena_mark mark = pgmb_job_mark(goal->job);
    uint32_t *held = PGMB_SCRATCH(goal->job, uint32_t, c->costs.network->n_variables);
    uint32_t *open = PGMB_SCRATCH(goal->job, uint32_t, c->n_open);
    size_t n_open = 0;
    for (uint32_t v = 0; v < c->costs.network->n_variables; v++) {
        held[v] = pgmb_states_of(c, v)[0];
        if (c->sizes[v] > 1)
            open[n_open++] = v;
    }
    pgmb_network_part part = {{open, n_open}, held, c->costs.constant, b->numbers};
    pgmb_cost_network *rest =
        pgmb_presolve(pgmb_draft_of(goal->job, &c->costs, part), goal->wanted, goal->allowance);
    rest->held = held;
    bool is_finished = b->subsearch(goal, rest, b->weight);
    pgmb_job_rewind(goal->job, mark);
    return is_finished;
}

/* Returns false if the goal stopped it. */
static bool visit_node(pgmb_depth_first *b)
{
    pgmb_consistency *c = &b->consistency;
    c->limit = b->goal->wanted.limit;
    if (!pgmb_propagate_costs(c)) {
        if (b->depth > 0 && b->last_branch == 0)
            b->last_failed = b->decisions[b->depth - 1].variable;
        b->goal->progress += b->weight;
    } else if (c->n_open == 0) {
        offer_leaf(b);
        b->goal->progress += b->weight;
    } else if (!is_worth_cutting_out(b)) {
        descend(b);
        return true;
    } else if (!search_apart(b)) {
        return false;
    }
    backtrack(b);
    return true;
}

bool pgmb_branch(pgmb_depth_first *b, double ticks)
{
    double end = pgmb_goal_clock(b->goal) + ticks;
    while (!b->is_finished && pgmb_goal_clock(b->goal) < end) {
        if (!visit_node(b))
            return false;
        double spent = TICKS_PER_NODE + b->consistency.ticks;
        b->consistency.ticks = 0;
        if (!pgmb_goal_spend(b->goal, spent) && !b->is_finished)
            return false;
    }
    return true;
}
