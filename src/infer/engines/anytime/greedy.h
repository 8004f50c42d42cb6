/* An assignment in next to no time or memory, for when a search cannot even start. */
#ifndef PGMB_INFER_ENGINES_ANYTIME_GREEDY_H
#define PGMB_INFER_ENGINES_ANYTIME_GREEDY_H

#include "infer/core/allowance.h"

/* Sets the observed states, and then gives each other variable in turn its best state, for a few
 * sweeps if the allowance lasts. */
void pgmb_assign_greedily(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_allowance *allowance, uint32_t *assignment);

#endif
