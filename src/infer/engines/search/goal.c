#include "infer/engines/search/goal.h"

#include <string.h>

pgmb_search_goal pgmb_goal_for(const pgmb_search_goal *like, const pgmb_cost_network *top,
                               double limit)
{
    return (pgmb_search_goal){like->job,
                              like->allowance,
                              top,
                              {limit, false},
                              like->granule,
                              like->step_per_variable,
                              PGMB_SCRATCH(like->job, uint32_t, top->n_variables),
                              .cost = INFINITY,
                              .limit = limit,
                              .stop_at = INFINITY};
}

void pgmb_goal_remember(pgmb_search_goal *goal, const uint32_t *assignment, double cost)
{
    memmove(goal->assignment, assignment, goal->top->n_variables * sizeof *assignment);
    goal->cost = cost;
}

void pgmb_goal_keep(pgmb_search_goal *goal, const uint32_t *assignment, double cost)
{
    double step = fmax(goal->granule, floor(goal->step_per_variable * goal->top->n_variables));
    pgmb_goal_remember(goal, assignment, cost);
    goal->limit = fmin(goal->limit, cost - step + 1);
    goal->wanted.limit = fmin(goal->wanted.limit, goal->limit);
}

void pgmb_goal_offer(pgmb_search_goal *goal, const pgmb_cost_network *network,
                     const uint32_t *assignment)
{
    if (pgmb_network_cost(network, assignment) >= goal->limit)
        return;
    for (; network != goal->top; network = network->parent) {
        pgmb_lift_states(network, assignment, network->held);
        assignment = network->held;
    }
    double cost = pgmb_network_cost(network, assignment);
    if (goal->take)
        goal->take(goal, assignment, cost);
    else
        pgmb_goal_keep(goal, assignment, cost);
}

bool pgmb_goal_spend(pgmb_search_goal *goal, double ticks)
{
    if (!pgmb_allowance_spend(goal->job, goal->allowance, ticks))
        return false;
    double spent = goal->allowance->spent;
    if (goal->pause && spent >= goal->next_pause) {
        goal->pause(goal);
        goal->paused += goal->allowance->spent - spent;
    }
    return !goal->has_given_up && pgmb_goal_clock(goal) < goal->stop_at &&
           goal->wanted.limit >= goal->restart_limit;
}
