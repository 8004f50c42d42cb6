/* What a search is after, and what it has found. The networks that it cuts from its top one share
 * the goal: their costs are the top one's, and their assignments are lifted to it. */
#ifndef PGMB_INFER_ENGINES_SEARCH_GOAL_H
#define PGMB_INFER_ENGINES_SEARCH_GOAL_H

#include "infer/bounds/costs/presolve.h"

typedef struct pgmb_search_goal pgmb_search_goal;

struct pgmb_search_goal {
    pgmb_job *job;
    pgmb_allowance *allowance;
    const pgmb_cost_network *top;
    pgmb_wanted wanted;
    /* An assignment is wanted only if it is better by the granule, or by this for each variable. */
    double granule;
    double step_per_variable;

    uint32_t *assignment; /* the best that was found */
    double cost;          /* of it; infinite if there is none */
    double bound;         /* no wanted assignment costs less */
    double progress;      /* a guess at the share of the search tree that is done */

    /* All of these may be NULL. `take` replaces the keeping of the best, and may lower the limit.
     * `pause` is called when the allowance has spent `next_pause`, and may offer assignments. */
    void (*take)(pgmb_search_goal *goal, const uint32_t *assignment, double cost);
    void (*pause)(pgmb_search_goal *goal);
    void *context;
    double next_pause;
    double paused; /* ticks, in all */

    double limit; /* the true one, below which `wanted` may lie for a while */
    bool deepens; /* the limit may be far above the best cost, so lower ones are tried first */
    double restart_limit; /* the search unwinds to its root once the limit is below this */
    double stop_at;       /* the search unwinds when its clock gets there */
    bool has_given_up;
};

/* A goal with no callbacks for a part of another's search, which wants any cost below the limit. */
pgmb_search_goal pgmb_goal_for(const pgmb_search_goal *like, const pgmb_cost_network *top,
                               double limit);

/* Notes an assignment of the top network as the best. */
void pgmb_goal_remember(pgmb_search_goal *goal, const uint32_t *assignment, double cost);

/* The same, and lowers the limit. */
void pgmb_goal_keep(pgmb_search_goal *goal, const uint32_t *assignment, double cost);

/* Offers an assignment of any network of the search. */
void pgmb_goal_offer(pgmb_search_goal *goal, const pgmb_cost_network *network,
                     const uint32_t *assignment);

/* Charges the allowance, and pauses if it is time. Returns whether the search should go on. */
bool pgmb_goal_spend(pgmb_search_goal *goal, double ticks);

/* The ticks that the search itself has spent. */
static inline double pgmb_goal_clock(const pgmb_search_goal *goal)
{
    return goal->allowance->spent - goal->paused;
}

#endif
