/* Our YAML model, as pgm-batch-yaml(5) describes it. People type it, so the reader is strict. */
#include "formats/common/registry.h"

#include "formats/yaml/reader.h"
#include "formats/yaml/writer.h"
#include "io/numbers.h"
#include "model/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Variables ---- */

static pgmb_status read_state_names(pgmb_yaml_reader *in, pgmb_yaml_node *list)
{
    if (!pgmb_array_reserve(&in->state_names, list->count))
        return pgmb_fail_memory(in->err);
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t s = 0; s < list->count; s++) {
        pgmb_yaml_node *state = pgmb_yaml_take(in, &cursor);
        PGMB_TRY(pgmb_yaml_expect(in, state, PGMB_YAML_SCALAR, "the name of a state"));
        in->state_names.items[s] = pgmb_yaml_scalar(in, state);
    }
    return PGMB_OK;
}

pgmb_status pgmb_yaml_read_variable(pgmb_yaml_reader *in, pgmb_yaml_node *key,
                                    pgmb_yaml_node *states)
{
    if (key)
        PGMB_TRY(pgmb_yaml_expect(in, key, PGMB_YAML_SCALAR, "the name of a variable"));
    bool is_list = states->kind == PGMB_YAML_LIST;
    uint64_t count = states->count;
    if (is_list)
        PGMB_TRY(read_state_names(in, states));
    else if (states->kind != PGMB_YAML_SCALAR ||
             pgmb_parse_unsigned(pgmb_yaml_scalar(in, states), states->count, &count) !=
                 PGMB_PARSED ||
             count > UINT32_MAX)
        return pgmb_yaml_unexpected(in, states, "a list of state names, or a count of states");
    return pgmb_yaml_locate(
        in, key ? key : states,
        pgmb_model_add_variable(in->model, key ? pgmb_yaml_scalar(in, key) : NULL, (uint32_t)count,
                                is_list ? in->state_names.items : NULL, in->err));
}

static pgmb_status read_variables(pgmb_yaml_reader *in, pgmb_yaml_node *variables)
{
    if (variables->kind == PGMB_YAML_SCALAR)
        return pgmb_yaml_unexpected(in, variables, "a map from each variable to its states");
    for (pgmb_yaml_node *cursor = variables + 1; cursor < pgmb_yaml_next(&in->tree, variables);) {
        pgmb_yaml_node *key = variables->kind == PGMB_YAML_MAP ? pgmb_yaml_take(in, &cursor) : NULL;
        PGMB_TRY(pgmb_yaml_read_variable(in, key, pgmb_yaml_take(in, &cursor)));
    }
    return PGMB_OK;
}

/* ---- The document ---- */

enum {
    NAME,
    VARIABLES,
    FACTORS,
    EVIDENCE,
    SAMPLES,
    LOG_CUTOFF,
    MODEL_KEYS
};

static const char *const model_keys[] = {"name",     "variables", "factors",
                                         "evidence", "samples",   "log_cutoff"};

static bool looks_like_model(const pgmb_yaml_reader *in, pgmb_yaml_node *root)
{
    /* The skeleton of a clique tree may list factors too. */
    if (pgmb_yaml_value_of(in, root, "cliques") && !pgmb_yaml_value_of(in, root, "variables"))
        return false;
    pgmb_yaml_node *cursor = root + 1;
    for (uint32_t i = 0; root->kind == PGMB_YAML_MAP && i < root->count; i++) {
        const pgmb_yaml_node *child = pgmb_yaml_take(in, &cursor);
        if (i % 2 == 0 && child->kind == PGMB_YAML_SCALAR &&
            (strcasecmp(pgmb_yaml_scalar(in, child), model_keys[VARIABLES]) == 0 ||
             strcasecmp(pgmb_yaml_scalar(in, child), model_keys[FACTORS]) == 0))
            return true;
    }
    return false;
}

static pgmb_status find_root(const pgmb_yaml_reader *in, pgmb_yaml_node **root)
{
    pgmb_yaml_node *second = NULL;
    bool has_model = false;
    *root = NULL;
    for (size_t i = 0; i < in->tree.nodes.count;) {
        pgmb_yaml_node *document = &in->tree.nodes.items[i];
        i = (size_t)(pgmb_yaml_next(&in->tree, document) - in->tree.nodes.items);
        has_model |= looks_like_model(in, document);
        if (!document->is_null && !second)
            *(*root ? &second : root) = document;
    }
    if (!has_model || !*root)
        return pgmb_fail(
            in->err, PGMB_NOT_A_MODEL,
            "%s: this is no model: it has neither of the keys 'variables' and 'factors'",
            in->source->name);
    if (second)
        return pgmb_yaml_fail(in, second,
                              "a second document starts here, but a file holds one model");
    return pgmb_yaml_check_aliases(in);
}

static pgmb_status read_cutoff(const pgmb_yaml_reader *in, const pgmb_yaml_node *value)
{
    pgmb_model *model = in->model;
    if (!value || value->is_null)
        return PGMB_OK;
    model->has_cutoff = value->kind == PGMB_YAML_SCALAR &&
                        pgmb_parse_double(pgmb_yaml_scalar(in, value), value->count,
                                          &model->log_cutoff) == PGMB_PARSED &&
                        isfinite(model->log_cutoff);
    return model->has_cutoff ? PGMB_OK : pgmb_yaml_unexpected(in, value, "a finite number");
}

static pgmb_status read_document(pgmb_yaml_reader *in)
{
    PGMB_TRY(pgmb_yaml_parse(in->source, &in->tree, in->err));
    pgmb_yaml_node *root, *values[MODEL_KEYS] = {0};
    PGMB_TRY(find_root(in, &root));
    PGMB_TRY(pgmb_yaml_read_keys(in, root, model_keys, MODEL_KEYS, values));
    bool is_outline =
        in->source->training && (!values[VARIABLES] || values[VARIABLES]->kind == PGMB_YAML_MAP);
    if (!values[FACTORS])
        return pgmb_yaml_fail(in, root, "the key 'factors' is missing");
    if (!values[VARIABLES] && !is_outline)
        return pgmb_yaml_fail(in, root,
                              "the key 'variables' is missing, which only learning from scratch "
                              "can do without");
    pgmb_yaml_node *name = values[NAME];
    if (name && !name->is_null) {
        PGMB_TRY(pgmb_yaml_expect(in, name, PGMB_YAML_SCALAR, "the name of the model"));
        PGMB_TRY(pgmb_yaml_locate(
            in, name, pgmb_model_set_name(in->model, pgmb_yaml_scalar(in, name), in->err)));
    }
    if (is_outline)
        PGMB_TRY(pgmb_yaml_read_outline(in, values[VARIABLES], values[FACTORS], values[SAMPLES]));
    else
        PGMB_TRY(read_variables(in, values[VARIABLES]));
    PGMB_TRY(pgmb_yaml_read_factors(in, values[FACTORS]));
    PGMB_TRY(pgmb_yaml_check_network(in, values[VARIABLES], values[FACTORS]));
    PGMB_TRY(read_cutoff(in, values[LOG_CUTOFF]));
    return pgmb_yaml_read_cases(in, values[EVIDENCE], values[SAMPLES]);
}

static pgmb_status read_model(const pgmb_source *source, const pgmb_read_options *options,
                              pgmb_model *model, pgmb_error *err)
{
    (void)options;
    pgmb_yaml_reader in = {.source = source, .model = model, .err = err};
    pgmb_status status = read_document(&in);
    pgmb_yaml_tree_free(&in.tree);
    free((void *)in.state_names.items);
    free(in.observations.items);
    free(in.likelihoods.items);
    pgmb_arena_free(&in.weights);
    free(in.states.items);
    return status;
}

/* Whether the text has this key, perhaps in quotes, at the start of a line or in a flow map. */
static bool has_key(const pgmb_source *source, const char *key)
{
    for (const char *found = source->bytes; (found = strstr(found, key)); found++) {
        const char *after = found + strlen(key);
        bool starts = found == source->bytes || strchr("\r\n {,\"'", found[-1]);
        if (starts && after[strspn(after, "\"' ")] == ':')
            return true;
    }
    return false;
}

/* YAML has no magic word, and a model's keys come in any order. Only with a table too does it
 * outweigh another suffix: our results in JSON have both of the other keys. */
static int probe(const pgmb_source *source)
{
    int n_keys = has_key(source, model_keys[VARIABLES]) + has_key(source, model_keys[FACTORS]);
    if (n_keys < 2)
        return n_keys * PGMB_PROBE_POSSIBLE;
    return PGMB_PROBE_LIKELY + (has_key(source, "table") || has_key(source, "log_table"));
}

const pgmb_format pgmb_format_yaml = {
    .name = "yaml",
    .summary = "pgm-batch's YAML, for people to read and type",
    .suffixes = {".yaml", ".yml"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS | PGMB_KEEPS_VARIABLE_NAMES |
             PGMB_KEEPS_STATE_NAMES | PGMB_KEEPS_EVIDENCE | PGMB_KEEPS_SAMPLES |
             PGMB_KEEPS_CONDITIONAL | PGMB_KEEPS_SPARSE | PGMB_KEEPS_NOISY_MAX,
    .probe = probe,
    .read = read_model,
    .write = pgmb_write_yaml,
};
