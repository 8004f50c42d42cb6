/* Simulated annealing, one variable at a time. */
#ifndef PGMB_INFER_ENGINES_SEARCH_ANNEAL_H
#define PGMB_INFER_ENGINES_SEARCH_ANNEAL_H

#include "base/random.h"
#include "infer/bounds/costs/network.h"
#include "infer/core/allowance.h"

/* What all runs on a network share. It is read-only. */
typedef struct pgmb_landscape {
    const pgmb_cost_network *network; /* with a finite penalty for what is forbidden */
    double hot;                       /* temperatures, as costs */
    double cold;
    double sweep_ticks;
    const float *thresholds; /* quantiles of the exponential distribution */
} pgmb_landscape;

pgmb_landscape pgmb_landscape_of(pgmb_job *job, const pgmb_cost_network *network);

/* Cools from `heat`, which is 1 for hot and 0 for cold, until the allowance is spent. Its ticks
 * must be finite. The result may be forbidden. */
void pgmb_anneal_assignment(pgmb_job *job, const pgmb_landscape *landscape, double heat,
                            pgmb_allowance *allowance, pgmb_random *random, uint32_t *assignment);

#endif
