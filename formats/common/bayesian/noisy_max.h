/* The full table of a noisy-max node. Each parent's state, and a leak, independently cause a state
 * of the child, which takes the strongest of them; state 0 is the strongest. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_NOISY_MAX_H
#define PGMB_FORMATS_COMMON_BAYESIAN_NOISY_MAX_H

#include "model/model.h"

/* Fills `entries`, a table of the shape of `table`. The causes are the parents' states, end to end,
 * and then the leak; cause c has the distribution in row row_of[c] of `parameters`. False if a
 * probability that is not zero is too small for a double. */
bool pgmb_expand_noisy_max(const pgmb_model *model, const pgmb_factor *table,
                           const double *parameters, const size_t *row_of, double *entries);

#endif
