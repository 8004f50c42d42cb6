/* Searching a network to the end.
 *
 * Bounds and presolving shrink it for as long as they can, and its components are searched apart.
 * What is left goes by turns to branching, to cycles and to contraction, with twice the effort each
 * turn. Branching cuts out its hard subtrees as networks of their own, which start here again. */
#ifndef PGMB_INFER_ENGINES_SEARCH_PROVE_H
#define PGMB_INFER_ENGINES_SEARCH_PROVE_H

#include "infer/engines/search/goal.h"

/* Searches the goal's top network, which is presolved. Returns whether it finished: then no
 * assignment is wanted any more. Otherwise, `rest` is given the smallest network that still has
 * them, unless it is NULL. */
bool pgmb_prove(pgmb_search_goal *goal, const pgmb_cost_network **rest);

#endif
