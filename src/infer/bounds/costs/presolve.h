/* Making a network smaller, without losing the assignments that are wanted. */
#ifndef PGMB_INFER_BOUNDS_COSTS_PRESOLVE_H
#define PGMB_INFER_BOUNDS_COSTS_PRESOLVE_H

#include "infer/bounds/costs/draft.h"
#include "infer/core/allowance.h"

typedef struct pgmb_wanted {
    double limit;   /* those that cost less */
    bool keeps_all; /* of them, and not just one of the best */
} pgmb_wanted;

/* Moves costs towards the constant, removes states that are too costly or dominated, merges tables,
 * and eliminates variables. If nothing is wanted, the result's constant is at least the limit. */
pgmb_cost_network *pgmb_presolve(pgmb_draft draft, pgmb_wanted wanted, pgmb_allowance *allowance);

/* The same for all of a shifted network. */
pgmb_cost_network *pgmb_presolve_whole(pgmb_job *job, const pgmb_shifted *shifted,
                                       pgmb_wanted wanted, pgmb_allowance *allowance);

#endif
