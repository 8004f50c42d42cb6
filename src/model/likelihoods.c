#include "model/likelihoods.h"

#include "model/limits.h"
#include "model/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

pgmb_status pgmb_likelihoods_check(const pgmb_model *model, pgmb_likelihoods likelihoods,
                                   pgmb_error *err)
{
    for (size_t i = 0; i < likelihoods.count; i++) {
        pgmb_likelihood one = likelihoods.items[i];
        if (one.variable >= model->n_variables)
            return pgmb_fail(err, PGMB_ERROR,
                             "a likelihood is on variable %u, but the model has %u, counted from 0",
                             one.variable, model->n_variables);
        for (uint32_t s = 0; s < model->cardinalities[one.variable]; s++)
            if (!(one.weights[s] >= 0 && one.weights[s] < INFINITY))
                return pgmb_fail(err, PGMB_ERROR,
                                 "the likelihood of variable %s has the weight %g, which is "
                                 "negative or not finite",
                                 pgmb_variable_label(model, one.variable).text, one.weights[s]);
    }
    return PGMB_OK;
}

bool pgmb_model_has_likelihoods(const pgmb_model *model)
{
    for (size_t c = 0; model->likelihoods && c < model->n_cases; c++)
        if (model->likelihoods[c].count > 0)
            return true;
    return false;
}

pgmb_likelihoods pgmb_model_case_likelihoods(const pgmb_model *model, size_t index)
{
    return pgmb_likelihoods_at(model->likelihoods, index);
}

/* A file gives a variable one value in each case, so the model holds no more than that. */
static pgmb_status check_once_each(const pgmb_model *model, pgmb_evidence evidence,
                                   pgmb_likelihoods likelihoods, pgmb_error *err)
{
    size_t count = evidence.count + likelihoods.count;
    pgmb_observation *all = calloc(count, sizeof *all);
    if (!all)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        all[i].variable = i < evidence.count ? evidence.observations[i].variable
                                             : likelihoods.items[i - evidence.count].variable;
    pgmb_status status = pgmb_evidence_check(model, (pgmb_evidence){all, count}, err);
    free(all);
    return status;
}

static pgmb_status count_weights(const pgmb_model *model, pgmb_likelihoods likelihoods,
                                 size_t *count, pgmb_error *err)
{
    *count = 0;
    for (size_t i = 0; i < likelihoods.count; i++)
        *count += model->cardinalities[likelihoods.items[i].variable];
    if (*count > PGMB_MAX_OBSERVATIONS - model->total.observations)
        return pgmb_fail(err, PGMB_ERROR, "more observations and weights than the limit of %zu",
                         PGMB_MAX_OBSERVATIONS);
    return PGMB_OK;
}

/* In the model's arena; NULL if memory runs out. */
static pgmb_likelihood *copy_of(pgmb_model *model, pgmb_likelihoods likelihoods, size_t n_weights)
{
    pgmb_likelihood *copy = pgmb_arena_alloc(&model->arena, likelihoods.count, sizeof *copy);
    double *weights = pgmb_arena_alloc(&model->arena, n_weights, sizeof *weights);
    if (!copy || !weights)
        return NULL;
    for (size_t i = 0; i < likelihoods.count; i++) {
        pgmb_copy_weights(model, likelihoods.items[i], weights);
        copy[i] = (pgmb_likelihood){likelihoods.items[i].variable, weights};
        weights += model->cardinalities[copy[i].variable];
    }
    return copy;
}

/* Gives the model's last case its likelihoods. */
static pgmb_status attach(pgmb_model *model, pgmb_likelihoods likelihoods, pgmb_error *err)
{
    size_t last = model->n_cases - 1;
    size_t n_weights = 0;
    PGMB_TRY(check_once_each(model, model->cases[last], likelihoods, err));
    PGMB_TRY(count_weights(model, likelihoods, &n_weights, err));
    bool is_first = !model->likelihoods;
    pgmb_likelihood *copy = copy_of(model, likelihoods, n_weights);
    if (!copy || !PGMB_MODEL_RESERVE(model, likelihoods, model->n_cases))
        return pgmb_fail_memory(err);
    if (is_first)
        memset(model->likelihoods, 0, last * sizeof *model->likelihoods);
    model->likelihoods[last] = (pgmb_likelihoods){copy, likelihoods.count};
    model->total.observations += n_weights;
    return PGMB_OK;
}

pgmb_status pgmb_model_add_soft_case(pgmb_model *model, pgmb_evidence evidence,
                                     pgmb_likelihoods likelihoods, pgmb_error *err)
{
    PGMB_TRY(pgmb_likelihoods_check(model, likelihoods, err));
    PGMB_TRY(pgmb_model_add_case(model, evidence, err));
    pgmb_status status = likelihoods.count > 0 ? attach(model, likelihoods, err) : PGMB_OK;
    if (status != PGMB_OK)
        model->total.observations -= model->cases[--model->n_cases].count;
    return status;
}
