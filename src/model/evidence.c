/* Checking cases and samples, and adding them to a model. */
#include "base/array.h"
#include "base/error.h"
#include "base/hash_table.h"
#include "model/limits.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>

static pgmb_status check_state(const pgmb_model *model, uint32_t variable, uint32_t state,
                               pgmb_error *err)
{
    if (state < model->cardinalities[variable])
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "variable %s has no state %u: its states count from 0 to %u",
                     pgmb_variable_label(model, variable).text, state,
                     model->cardinalities[variable] - 1);
}

/* Also says whether the variables ascend, as they mostly do, which rules out repeats. */
static pgmb_status check_ranges(const pgmb_model *model, pgmb_evidence evidence, bool *ascends,
                                pgmb_error *err)
{
    uint32_t n_variables = model->n_variables - model->n_auxiliary;
    *ascends = true;
    for (size_t i = 0; i < evidence.count; i++) {
        pgmb_observation seen = evidence.observations[i];
        if (seen.variable >= n_variables)
            return pgmb_fail(err, PGMB_ERROR,
                             "the evidence is on variable %u, but the model has %u, counted from 0",
                             seen.variable, n_variables);
        PGMB_TRY(check_state(model, seen.variable, seen.state, err));
        if (i > 0 && evidence.observations[i - 1].variable >= seen.variable)
            *ascends = false;
    }
    return PGMB_OK;
}

/* Finds repeats with a hash set the size of the case, not of the model. Without `kept` any repeat
 * is an error; with it, the first observation of each variable is copied there. */
static pgmb_status sift(const pgmb_model *model, pgmb_evidence evidence, pgmb_observation *kept,
                        size_t *n_kept, pgmb_error *err)
{
    pgmb_hash_table states = {0};
    if (!pgmb_hash_table_reserve(&states, PGMB_MIN(evidence.count, model->n_variables)))
        return pgmb_fail_memory(err);

    pgmb_status status = PGMB_OK;
    for (size_t i = 0; i < evidence.count && status == PGMB_OK; i++) {
        pgmb_observation seen = evidence.observations[i];
        uint32_t hash = pgmb_mix_32(seen.variable);
        pgmb_hash_search earlier = pgmb_hash_table_search(&states, hash);
        if (!pgmb_hash_next(&earlier)) {
            pgmb_hash_table_add(&states, hash, seen.state);
            if (kept)
                kept[(*n_kept)++] = seen;
        } else if (earlier.value != seen.state) {
            status = pgmb_fail(err, PGMB_ERROR,
                               "conflicting evidence: variable %s is observed as both %s and %s",
                               pgmb_variable_label(model, seen.variable).text,
                               pgmb_state_label(model, seen.variable, earlier.value).text,
                               pgmb_state_label(model, seen.variable, seen.state).text);
        } else if (!kept) {
            status = pgmb_fail(err, PGMB_ERROR, "variable %s is observed twice",
                               pgmb_variable_label(model, seen.variable).text);
        }
    }
    free(states.slots);
    return status;
}

pgmb_status pgmb_evidence_check(const pgmb_model *model, pgmb_evidence evidence, pgmb_error *err)
{
    bool ascends = false;
    PGMB_TRY(check_ranges(model, evidence, &ascends, err));
    return ascends ? PGMB_OK : sift(model, evidence, NULL, NULL, err);
}

pgmb_status pgmb_evidence_tidy(const pgmb_model *model, pgmb_observation *observations,
                               size_t *count, pgmb_error *err)
{
    pgmb_evidence evidence = {observations, *count};
    bool ascends = false;
    PGMB_TRY(check_ranges(model, evidence, &ascends, err));
    if (ascends)
        return PGMB_OK;
    *count = 0;
    return sift(model, evidence, observations, count, err);
}

pgmb_status pgmb_model_add_case(pgmb_model *model, pgmb_evidence evidence, pgmb_error *err)
{
    if (model->n_cases == PGMB_MAX_CASES)
        return pgmb_fail(err, PGMB_ERROR, "more evidence cases than the limit of %zu",
                         PGMB_MAX_CASES);
    if (evidence.count > PGMB_MAX_OBSERVATIONS - model->total.observations)
        return pgmb_fail(err, PGMB_ERROR, "more observations than the limit of %zu",
                         PGMB_MAX_OBSERVATIONS);
    pgmb_observation *copy =
        pgmb_arena_copy(&model->arena, evidence.observations, evidence.count, sizeof *copy);
    if (!copy)
        return pgmb_fail_memory(err);
    PGMB_TRY(pgmb_evidence_tidy(model, copy, &evidence.count, err));
    if (!PGMB_MODEL_RESERVE(model, cases, model->n_cases + 1) ||
        (model->likelihoods && !PGMB_MODEL_RESERVE(model, likelihoods, model->n_cases + 1)))
        return pgmb_fail_memory(err);
    if (model->likelihoods)
        model->likelihoods[model->n_cases] = (pgmb_likelihoods){0};
    model->cases[model->n_cases++] = (pgmb_evidence){copy, evidence.count};
    model->total.observations += evidence.count;
    return PGMB_OK;
}

pgmb_status pgmb_sample_check(const pgmb_model *model, const uint32_t *states, pgmb_error *err)
{
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (states[v] != PGMB_NONE)
            PGMB_TRY(check_state(model, v, states[v], err));
    return PGMB_OK;
}

pgmb_status pgmb_model_add_sample(pgmb_model *model, const uint32_t *states, pgmb_error *err)
{
    PGMB_TRY(pgmb_sample_check(model, states, err));
    size_t used = model->samples.count * model->n_variables;
    size_t wanted = used + model->n_variables;
    if (wanted > PGMB_MAX_SAMPLE_VALUES)
        return pgmb_fail(err, PGMB_ERROR, "the samples hold more values than the limit of %zu",
                         PGMB_MAX_SAMPLE_VALUES);
    /* One spare value, so that even samples of no variables have an address. */
    if (wanted >= model->capacity.sample_values &&
        !pgmb_array_grow((void *)&model->samples.states, &model->capacity.sample_values, wanted + 1,
                         sizeof *states))
        return pgmb_fail_memory(err);
    if (model->n_variables > 0)
        memcpy((uint32_t *)model->samples.states + used, states,
               model->n_variables * sizeof *states);
    model->samples.count++;
    return PGMB_OK;
}
