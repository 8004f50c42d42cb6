/* Evidence that does not fix a state: a weight for each state of a variable. */
#ifndef PGMB_MODEL_LIKELIHOODS_H
#define PGMB_MODEL_LIKELIHOODS_H

#include "model/model.h"

#include <math.h>

/* Those of one case, from an array that may be NULL for cases without any. */
static inline pgmb_likelihoods pgmb_likelihoods_at(const pgmb_likelihoods *of_cases, size_t index)
{
    return of_cases ? of_cases[index] : (pgmb_likelihoods){0};
}

/* Checks that each variable is in range, and each weight finite and not negative. */
pgmb_status pgmb_likelihoods_check(const pgmb_model *model, pgmb_likelihoods likelihoods,
                                   pgmb_error *err);

static inline void pgmb_copy_weights(const pgmb_model *model, pgmb_likelihood from, double *to)
{
    for (uint32_t s = 0; s < model->cardinalities[from.variable]; s++)
        to[s] = fabs(from.weights[s]); /* no table holds a negative zero */
}

/* Whether any of the model's own cases has one. */
bool pgmb_model_has_likelihoods(const pgmb_model *model);

#endif
