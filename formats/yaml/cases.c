/* The evidence and the samples of a YAML model. */
#include "formats/yaml/reader.h"

#include "io/likelihood_text.h"
#include "model/names.h"

#include <string.h>

bool pgmb_yaml_is_missing(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar)
{
    const char *text = pgmb_yaml_scalar(in, scalar);
    return scalar->is_null || scalar->count == 0 || strcmp(text, "NA") == 0 ||
           strcmp(text, "?") == 0 || strcmp(text, "*") == 0;
}

/* {likelihood: [0.8, 0.2]}, which serves whatever the states are called. */
static pgmb_status read_listed_weights(pgmb_yaml_reader *in, pgmb_yaml_node *map,
                                       pgmb_likelihood *likelihood)
{
    static const char *const key = "likelihood";
    pgmb_yaml_node *list = map;
    PGMB_TRY(pgmb_yaml_read_keys(in, map, &key, 1, &list));
    PGMB_TRY(pgmb_yaml_expect_states(in, list, likelihood->variable));
    double *weights = pgmb_arena_alloc(&in->weights, list->count, sizeof *weights);
    if (!weights)
        return pgmb_fail_memory(in->err);
    likelihood->weights = weights;
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t s = 0; s < list->count; s++)
        PGMB_TRY(pgmb_yaml_read_entry(in, pgmb_yaml_take(in, &cursor), false, &weights[s]));
    return PGMB_OK;
}

static pgmb_status read_likelihood(pgmb_yaml_reader *in, pgmb_yaml_node *value, uint32_t variable)
{
    pgmb_likelihood likelihood = {variable, NULL};
    if (value->kind == PGMB_YAML_MAP) {
        PGMB_TRY(read_listed_weights(in, value, &likelihood));
    } else {
        pgmb_span text = {pgmb_yaml_scalar(in, value), value->count};
        PGMB_TRY(pgmb_yaml_locate(
            in, value,
            pgmb_parse_likelihood(in->model, variable, text, &in->weights, &likelihood, in->err)));
    }
    return pgmb_array_push(&in->likelihoods, likelihood) ? PGMB_OK : pgmb_fail_memory(in->err);
}

/* The state is PGMB_NONE if the value is missing, or is a likelihood. */
static pgmb_status read_value(pgmb_yaml_reader *in, pgmb_yaml_node *value, bool is_case,
                              pgmb_observation *seen)
{
    seen->state = PGMB_NONE;
    if (is_case && value->kind == PGMB_YAML_MAP)
        return read_likelihood(in, value, seen->variable);
    PGMB_TRY(pgmb_yaml_expect(in, value, PGMB_YAML_SCALAR, "a state"));
    const char *text = pgmb_yaml_scalar(in, value);
    seen->state = pgmb_match_state(in->model, seen->variable, text, value->count);
    if (seen->state != PGMB_NONE || pgmb_yaml_is_missing(in, value))
        return PGMB_OK;
    if (is_case)
        return read_likelihood(in, value, seen->variable);
    return pgmb_yaml_locate(
        in, value,
        pgmb_resolve_state(in->model, seen->variable, text, value->count, &seen->state, in->err));
}

/* Fills in->observations and in->likelihoods. in->states serves to find duplicate keys, and is left
 * all PGMB_NONE. */
static pgmb_status read_observations(pgmb_yaml_reader *in, pgmb_yaml_node *map, bool is_case)
{
    PGMB_TRY(pgmb_yaml_expect(in, map, PGMB_YAML_MAP, "a map from variables to states"));
    in->observations.count = in->likelihoods.count = 0;
    pgmb_arena_reset(&in->weights);
    pgmb_yaml_node *cursor = map + 1;
    for (uint32_t i = 0; i < map->count; i += 2) {
        pgmb_observation seen;
        pgmb_yaml_node *key = pgmb_yaml_take(in, &cursor);
        PGMB_TRY(pgmb_yaml_find_variable(in, key, &seen.variable));
        PGMB_TRY(read_value(in, pgmb_yaml_take(in, &cursor), is_case, &seen));
        if (in->states.items[seen.variable] != PGMB_NONE)
            return pgmb_yaml_fail(in, key, "duplicate key %s",
                                  pgmb_quote(pgmb_yaml_scalar(in, key), key->count).text);
        in->states.items[seen.variable] = 0;
        if (!pgmb_array_push(&in->observations, seen))
            return pgmb_fail_memory(in->err);
    }
    size_t n_observed = 0;
    for (size_t i = 0; i < in->observations.count; i++) {
        pgmb_observation seen = in->observations.items[i];
        in->states.items[seen.variable] = PGMB_NONE;
        if (seen.state != PGMB_NONE)
            in->observations.items[n_observed++] = seen;
    }
    in->observations.count = n_observed;
    return PGMB_OK;
}

static pgmb_status read_case(pgmb_yaml_reader *in, pgmb_yaml_node *map)
{
    PGMB_TRY(read_observations(in, map, true));
    pgmb_likelihoods likelihoods = {in->likelihoods.items, in->likelihoods.count};
    pgmb_evidence evidence = {in->observations.items, in->observations.count};
    return pgmb_yaml_locate(in, map,
                            pgmb_model_add_soft_case(in->model, evidence, likelihoods, in->err));
}

static pgmb_status read_sample(pgmb_yaml_reader *in, pgmb_yaml_node *map)
{
    PGMB_TRY(read_observations(in, map, false));
    const pgmb_observation *seen = in->observations.items;
    for (size_t i = 0; i < in->observations.count; i++)
        in->states.items[seen[i].variable] = seen[i].state;
    PGMB_TRY(
        pgmb_yaml_locate(in, map, pgmb_model_add_sample(in->model, in->states.items, in->err)));
    for (size_t i = 0; i < in->observations.count; i++)
        in->states.items[seen[i].variable] = PGMB_NONE;
    return PGMB_OK;
}

/* Nothing, one map, or a list of them. */
static pgmb_status read_rows(pgmb_yaml_reader *in, pgmb_yaml_node *rows,
                             pgmb_status (*read_one)(pgmb_yaml_reader *, pgmb_yaml_node *))
{
    if (!rows || rows->is_null)
        return PGMB_OK;
    size_t n_variables = in->model->n_variables;
    if (!pgmb_array_reserve(&in->states, n_variables + 1))
        return pgmb_fail_memory(in->err);
    memset(in->states.items, 0xff, n_variables * sizeof *in->states.items);
    if (rows->kind != PGMB_YAML_LIST)
        return read_one(in, rows);
    pgmb_yaml_node *cursor = rows + 1;
    for (uint32_t i = 0; i < rows->count; i++) {
        PGMB_TRY(pgmb_source_poll(in->source, in->err));
        PGMB_TRY(read_one(in, pgmb_yaml_take(in, &cursor)));
    }
    return PGMB_OK;
}

pgmb_status pgmb_yaml_read_cases(pgmb_yaml_reader *in, pgmb_yaml_node *evidence,
                                 pgmb_yaml_node *samples)
{
    PGMB_TRY(read_rows(in, evidence, read_case));
    return read_rows(in, samples, read_sample);
}
