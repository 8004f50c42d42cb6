/* Large moves, each of which searches a part of the goal's top network exactly. The goal only lends
 * its job, its allowance and its steps. */
#ifndef PGMB_INFER_ENGINES_SEARCH_MOVES_H
#define PGMB_INFER_ENGINES_SEARCH_MOVES_H

#include "base/random.h"
#include "infer/engines/search/goal.h"

/* An assignment, and its cost. */
typedef struct pgmb_candidate {
    uint32_t *assignment;
    double cost;
} pgmb_candidate;

/* Frees one patch of neighbouring variables after another, until the allowance is spent. The size
 * of a patch grows while they are searched to the end, and shrinks when they are not. */
void pgmb_search_patches(const pgmb_search_goal *goal, pgmb_random *random, double *patch_size,
                         pgmb_candidate *candidate);

/* Searches the assignments in which each variable has the state of some parent. Unless they mix
 * freely, so has each table its entry. The child starts as a copy of the best parent. */
void pgmb_fuse(const pgmb_search_goal *goal, const pgmb_candidate *parents, size_t n_parents,
               bool mixes_freely, pgmb_candidate *child);

#endif
