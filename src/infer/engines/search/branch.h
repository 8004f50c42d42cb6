/* Depth-first branch and bound under soft arc consistency. It branches on the variable of the last
 * failure, or else the one with the fewest states for the weight of its tables. */
#ifndef PGMB_INFER_ENGINES_SEARCH_BRANCH_H
#define PGMB_INFER_ENGINES_SEARCH_BRANCH_H

#include "infer/bounds/costs/consistency.h"
#include "infer/engines/search/goal.h"

/* Searches a network whose share of the whole tree is `weight`. Returns whether it finished. */
typedef bool pgmb_subsearch(pgmb_search_goal *goal, const pgmb_cost_network *network,
                            double weight);

typedef struct pgmb_depth_first {
    pgmb_search_goal *goal;
    pgmb_consistency consistency;
    /* Where a branch was costly, its alternative is cut out as a network for this; or NULL. */
    pgmb_subsearch *subsearch;

    struct pgmb_decision *decisions;
    uint32_t depth;
    double weight;        /* of the present node */
    double last_branch;   /* the ticks that its sibling took; 0 if it is a first branch */
    uint32_t last_failed; /* variable, or PGMB_NONE */
    uint32_t *assignment; /* the last that was found; at first, one to follow, or PGMB_NONE */
    uint32_t *numbers;
    bool is_finished;
} pgmb_depth_first;

pgmb_depth_first pgmb_depth_first_of(pgmb_search_goal *goal, const pgmb_cost_network *network,
                                     double weight);

/* Goes on for about so many ticks. Returns false if the goal stopped it, and then it cannot go on.
 */
bool pgmb_branch(pgmb_depth_first *branching, double ticks);

#endif
