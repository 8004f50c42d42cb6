/* Taking variables and states out of a draft. */
#ifndef PGMB_INFER_BOUNDS_COSTS_ELIMINATE_H
#define PGMB_INFER_BOUNDS_COSTS_ELIMINATE_H

#include "infer/bounds/costs/draft.h"

/* Removes the states whose unary cost is infinite, and the variable if that leaves one. */
void pgmb_drop_states(pgmb_draft *draft, uint32_t variable);

/* If a neighbour's state decides the variable's, puts the neighbour in its place. No assignment is
 * lost. Returns whether it did. */
bool pgmb_substitute(pgmb_draft *draft, uint32_t variable);

/* Minimises the variable out, if that leaves the network no harder. Returns whether it did. */
bool pgmb_eliminate(pgmb_draft *draft, uint32_t variable);

#endif
