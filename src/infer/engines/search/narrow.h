/* Handing a network to the contraction engine. */
#ifndef PGMB_INFER_ENGINES_SEARCH_NARROW_H
#define PGMB_INFER_ENGINES_SEARCH_NARROW_H

#include "infer/engines/search/goal.h"

/* The ticks that contraction should take, judging by a greedy order. */
double pgmb_contraction_ticks(pgmb_search_goal *goal, const pgmb_cost_network *network);

/* The same if the planner does as well as it ever does, as on pedigrees. */
double pgmb_hoped_contraction_ticks(pgmb_search_goal *goal, const pgmb_cost_network *network);

/* Offers a best assignment, if there is any. Fails the job if the network is too large. */
void pgmb_contract_network(pgmb_search_goal *goal, const pgmb_cost_network *network);

/* The same within so many ticks. False if they are too few. */
bool pgmb_try_contracting(pgmb_search_goal *goal, const pgmb_cost_network *network, double ticks);

#endif
