/* A model's life, its variables, and its getters. */
#include "model/model.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "base/utf8.h"
#include "model/limits.h"
#include "model/names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

pgmb_status pgmb_model_new(pgmb_model **model, pgmb_error *err)
{
    *model = calloc(1, sizeof **model);
    return *model ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_model_free(pgmb_model *model)
{
    if (!model)
        return;
    free(model->cardinalities);
    free(model->factors);
    free(model->structures);
    free((void *)model->variable_names);
    free((void *)model->state_names);
    free(model->cases);
    free(model->likelihoods);
    free((void *)model->samples.states);
    pgmb_name_index_free(&model->names);
    pgmb_arena_free(&model->arena);
    free(model);
}

static pgmb_status copy_name(pgmb_model *model, const char *name, const char *what,
                             const char **copy, pgmb_error *err)
{
    size_t length = name ? strlen(name) : 0;
    if (length == 0)
        return pgmb_fail(err, PGMB_ERROR, "the name of a %s is empty", what);
    if (length > PGMB_MAX_NAME_BYTES)
        return pgmb_fail(err, PGMB_ERROR, "the %s name %s is longer than the limit of %zu bytes",
                         what, pgmb_quote(name, length).text, PGMB_MAX_NAME_BYTES);
    if (*pgmb_utf8_end(name))
        return pgmb_fail(err, PGMB_ERROR,
                         "the %s name %s is not UTF-8; give the file's encoding with %s", what,
                         pgmb_quote(name, length).text, pgmb_option_name("encoding"));
    *copy = pgmb_arena_text(&model->arena, name, length);
    return *copy ? PGMB_OK : pgmb_fail_memory(err);
}

pgmb_status pgmb_model_set_name(pgmb_model *model, const char *name, pgmb_error *err)
{
    const char *copy = NULL;
    if (name && *name)
        PGMB_TRY(copy_name(model, name, "model", &copy, err));
    model->name = copy;
    return PGMB_OK;
}

static pgmb_label new_variable_label(const pgmb_model *model, const char *name)
{
    return name ? pgmb_quote(name, strlen(name)) : pgmb_variable_label(model, model->n_variables);
}

static inline pgmb_status check_variable(const pgmb_model *model, const char *name,
                                         uint32_t cardinality, pgmb_error *err)
{
    if (model->n_variables == PGMB_MAX_VARIABLES)
        return pgmb_fail(err, PGMB_ERROR, "more variables than the limit of %zu",
                         PGMB_MAX_VARIABLES);
    if (cardinality == 0)
        return pgmb_fail(err, PGMB_ERROR, "variable %s has no states",
                         new_variable_label(model, name).text);
    if (cardinality > PGMB_MAX_STATES)
        return pgmb_fail(err, PGMB_ERROR, "variable %s has %u states, more than the limit of %zu",
                         new_variable_label(model, name).text, cardinality, PGMB_MAX_STATES);
    if (model->total.states + cardinality > PGMB_MAX_TOTAL_STATES)
        return pgmb_fail(err, PGMB_ERROR,
                         "the variables together have more states than the limit of %zu",
                         PGMB_MAX_TOTAL_STATES);
    if (model->samples.count > 0)
        return pgmb_fail(err, PGMB_ERROR, "variable %s comes after the samples",
                         new_variable_label(model, name).text);
    if (model->n_variables > 0 && !name != !model->variable_names)
        return pgmb_fail(err, PGMB_ERROR, "variable %s has %s name, unlike those before it",
                         new_variable_label(model, name).text, name ? "a" : "no");
    if (name && pgmb_model_find_variable(model, name, strlen(name)) != PGMB_NONE)
        return pgmb_fail(err, PGMB_ERROR, "variable %s is declared twice",
                         new_variable_label(model, name).text);
    return PGMB_OK;
}

/* Looks for repeats in an index of its own, so that a failure leaves none of them in the model's.
 */
static pgmb_status copy_state_names(pgmb_model *model, const char *variable, uint32_t cardinality,
                                    const char *const *names, const char *const **out,
                                    pgmb_error *err)
{
    const char **copies =
        (const char **)pgmb_arena_alloc(&model->arena, cardinality, sizeof *copies);
    pgmb_name_index seen = {0};
    if (!copies || !pgmb_name_index_reserve(&seen, 0, cardinality))
        return pgmb_fail_memory(err);
    pgmb_status status = PGMB_OK;
    for (uint32_t s = 0; s < cardinality; s++) {
        status = copy_name(model, names[s], "state", &copies[s], err);
        if (status != PGMB_OK)
            break;
        pgmb_span name = {copies[s], strlen(copies[s])};
        if (pgmb_name_index_find(&seen, (pgmb_name_list){copies, s, 0}, name) != PGMB_NONE) {
            status = pgmb_fail(err, PGMB_ERROR, "variable %s has two states named %s",
                               new_variable_label(model, variable).text,
                               pgmb_quote(name.text, name.length).text);
            break;
        }
        pgmb_name_index_add(&seen, (pgmb_name_list){copies, s + 1, 0});
    }
    pgmb_name_index_free(&seen);
    *out = copies;
    return status;
}

/* The arrays of names come last, since to have one is to have names. */
static bool reserve_variable(pgmb_model *model, bool has_name, size_t n_state_names)
{
    size_t count = model->n_variables;
    if (!PGMB_MODEL_RESERVE(model, cardinalities, count + 1))
        return false;
    if (!has_name && n_state_names == 0 && !model->state_names)
        return true;
    if (!pgmb_name_index_reserve(&model->names, count, n_state_names + has_name))
        return false;
    if (n_state_names > 0 || model->state_names) {
        bool is_first = model->capacity.state_names == 0;
        if (!PGMB_MODEL_RESERVE(model, state_names, count + 1))
            return false;
        for (size_t v = 0; is_first && v < count; v++)
            model->state_names[v] = NULL;
    }
    return !has_name || PGMB_MODEL_RESERVE(model, variable_names, count + 1);
}

pgmb_status pgmb_model_add_variable(pgmb_model *model, const char *name, uint32_t cardinality,
                                    const char *const *state_names, pgmb_error *err)
{
    PGMB_TRY(check_variable(model, name, cardinality, err));
    if (name)
        PGMB_TRY(copy_name(model, name, "variable", &name, err));
    if (state_names)
        PGMB_TRY(copy_state_names(model, name, cardinality, state_names, &state_names, err));
    if (!reserve_variable(model, name != NULL, state_names ? cardinality : 0))
        return pgmb_fail_memory(err);

    uint32_t variable = model->n_variables++;
    model->cardinalities[variable] = cardinality;
    model->total.states += cardinality;
    if (name) {
        model->variable_names[variable] = name;
        pgmb_name_index_add(&model->names, pgmb_variable_list(model));
    }
    if (model->state_names)
        model->state_names[variable] = state_names;
    for (uint32_t s = 0; state_names && s < cardinality; s++)
        pgmb_name_index_add(&model->names, (pgmb_name_list){state_names, s + 1, variable});
    return PGMB_OK;
}

const char *pgmb_model_name(const pgmb_model *model)
{
    return model->name;
}

uint32_t pgmb_model_variable_count(const pgmb_model *model)
{
    return model->n_variables;
}

uint32_t pgmb_model_cardinality(const pgmb_model *model, uint32_t variable)
{
    return model->cardinalities[variable];
}

const char *pgmb_model_variable_name(const pgmb_model *model, uint32_t variable)
{
    return model->variable_names ? model->variable_names[variable] : NULL;
}

const char *pgmb_model_state_name(const pgmb_model *model, uint32_t variable, uint32_t state)
{
    const char *const *names = pgmb_state_list(model, variable).names;
    return names ? names[state] : NULL;
}

uint32_t pgmb_model_factor_count(const pgmb_model *model)
{
    return model->n_factors;
}

size_t pgmb_model_case_count(const pgmb_model *model)
{
    return model->n_cases;
}

pgmb_evidence pgmb_model_case(const pgmb_model *model, size_t index)
{
    return model->cases[index];
}

size_t pgmb_model_sample_count(const pgmb_model *model)
{
    return model->samples.count;
}

const uint32_t *pgmb_model_sample(const pgmb_model *model, size_t index)
{
    return model->samples.states + index * model->n_variables;
}
