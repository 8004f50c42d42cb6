/* Writing a model as YAML. */
#include "formats/yaml/writer.h"

#include "base/error.h"
#include "formats/common/bayesian/dag.h"
#include "formats/common/table_views.h"
#include "formats/yaml/scalars.h"
#include "formats/yaml/tree.h"
#include "io/sink.h"
#include "model/names.h"
#include "model/shared_tables.h"
#include "model/structure.h"

#include <stdlib.h>
#include <string.h>

enum {
    ONE_LINE_ENTRIES = 8,
    /* Beside its scope and table: a map, and at most three keys and a list. */
    NODES_PER_FACTOR = 5
};

static size_t count_table_nodes(const pgmb_model *model, uint32_t f)
{
    const pgmb_factor *factor = &model->factors[f];
    if (pgmb_kind_of(model, f) == PGMB_SPARSE)
        return factor->n_entries * (factor->arity + 2);
    if (pgmb_is_noisy(pgmb_kind_of(model, f)))
        return 2 * factor->n_entries + factor->arity;
    size_t count = 0;
    for (size_t axis = 0, width = 1; axis < factor->arity; axis++)
        count += width *= model->cardinalities[factor->scope[axis]];
    return count;
}

/* No fewer than the reader will count. */
static size_t count_nodes(const pgmb_model *model, const uint32_t *owners)
{
    size_t count = PGMB_MAX_NESTING + model->samples.count * (1 + 2 * (size_t)model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        count += 2 + (pgmb_state_list(model, v).names ? model->cardinalities[v] : 0);
    for (size_t c = 0; c < model->n_cases; c++) {
        pgmb_likelihoods likelihoods = pgmb_model_case_likelihoods(model, c);
        count += 1 + 2 * model->cases[c].count;
        for (size_t i = 0; i < likelihoods.count; i++)
            count += 4 + model->cardinalities[likelihoods.items[i].variable];
    }
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        count += NODES_PER_FACTOR + factor->arity + 2;
        count += owners[f] == f ? count_table_nodes(model, f) : 0;
    }
    return count;
}

/* ---- The parts of a model ---- */

static void write_variables(const pgmb_model *model, pgmb_sink *sink)
{
    pgmb_sink_text(sink, model->n_variables ? "variables:\n" : "variables: []\n");
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_text(sink, model->variable_names ? "  " : "  - ");
        if (model->variable_names)
            pgmb_yaml_write_key(sink, pgmb_variable_list(model), v, "\n  : ");
        pgmb_name_list states = pgmb_state_list(model, v);
        if (!states.names)
            pgmb_sink_unsigned(sink, states.count);
        for (uint32_t s = 0; states.names && s < states.count; s++) {
            pgmb_sink_text(sink, s ? ", " : "[");
            pgmb_yaml_write_name(sink, states.names[s]);
        }
        pgmb_sink_text(sink, states.names ? "]\n" : "\n");
    }
}

static void write_scope(const pgmb_model *model, const uint32_t *scope, uint32_t arity,
                        pgmb_sink *sink)
{
    pgmb_sink_char(sink, '[');
    for (uint32_t i = 0; i < arity; i++) {
        pgmb_sink_text(sink, i ? ", " : "");
        pgmb_yaml_write_item(sink, pgmb_variable_list(model), scope[i]);
    }
    pgmb_sink_char(sink, ']');
}

static void repeat(pgmb_sink *sink, char byte, uint32_t count)
{
    while (count-- > 0)
        pgmb_sink_char(sink, byte);
}

/* Nested as the scope. A large table has a line for each innermost list. */
static void write_table(const pgmb_model *model, const pgmb_factor *factor, pgmb_sink *sink)
{
    bool has_lines = factor->arity > 1 && factor->n_entries > ONE_LINE_ENTRIES;
    const char *gap = has_lines ? "\n      " : " ";
    uint32_t states[PGMB_MAX_ARITY], depth = PGMB_MAX(factor->arity, 1);
    memset(states, 0, depth * sizeof *states);
    pgmb_sink_text(sink, gap);
    repeat(sink, '[', depth);
    for (size_t i = 0; i + 1 < factor->n_entries && !sink->failure; i++) {
        pgmb_yaml_write_entry(sink, factor->table[i]);
        uint32_t axis = depth - 1;
        while (axis > 0 && ++states[axis] == model->cardinalities[factor->scope[axis]])
            states[axis--] = 0;
        uint32_t n_ended = depth - 1 - axis;
        repeat(sink, ']', n_ended);
        pgmb_sink_char(sink, ',');
        if (n_ended && has_lines)
            pgmb_sink_text(sink, gap);
        repeat(sink, ' ', n_ended && has_lines ? axis + 1 : 1);
        repeat(sink, '[', n_ended);
    }
    pgmb_yaml_write_entry(sink, factor->table[factor->n_entries - 1]);
    repeat(sink, ']', depth);
}

static void write_heading(const pgmb_model *model, const pgmb_factor *factor, pgmb_sink *sink)
{
    if (!factor->is_conditional) {
        pgmb_sink_text(sink, "  - scope: ");
        write_scope(model, factor->scope, factor->arity, sink);
        return;
    }
    pgmb_sink_text(sink, "  - variable: ");
    pgmb_yaml_write_item(sink, pgmb_variable_list(model), factor->scope[factor->arity - 1]);
    if (factor->arity > 1) {
        pgmb_sink_text(sink, "\n    given: ");
        write_scope(model, factor->scope, factor->arity - 1, sink);
    }
}

static void write_entries(pgmb_sink *sink, const double *entries, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        pgmb_sink_text(sink, i ? ", " : "[");
        pgmb_yaml_write_entry(sink, entries[i]);
    }
    pgmb_sink_char(sink, ']');
}

static void write_noisy_max(const pgmb_model *model, const pgmb_noisy_max *noisy, pgmb_sink *sink)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    const double *effect = noisy->effects;
    pgmb_sink_text(sink, noisy->is_min ? "\n    noisy_min:" : "\n    noisy_max:");
    pgmb_sink_text(sink, noisy->arity > 1 ? "" : " []");
    for (uint32_t i = 0; i + 1 < noisy->arity; i++) {
        for (uint32_t s = 0; s < model->cardinalities[noisy->scope[i]]; s++, effect += n_states) {
            pgmb_sink_text(sink, s ? ", " : "\n      - [");
            write_entries(sink, effect, n_states);
        }
        pgmb_sink_char(sink, ']');
    }
    pgmb_sink_text(sink, "\n    leak: ");
    write_entries(sink, effect, n_states);
}

static void write_tuples(const pgmb_model *model, const pgmb_sparse_factor *sparse, pgmb_sink *sink)
{
    pgmb_sink_text(sink, sparse->n_tuples ? "" : " []");
    const uint32_t *state = sparse->tuples;
    for (size_t t = 0; t < sparse->n_tuples; t++) {
        pgmb_sink_text(sink, "\n      - [");
        for (uint32_t i = 0; i < sparse->arity; i++) {
            pgmb_yaml_write_item(sink, pgmb_state_list(model, sparse->scope[i]), *state++);
            pgmb_sink_text(sink, ", ");
        }
        pgmb_yaml_write_entry(sink, sparse->entries[t]);
        pgmb_sink_char(sink, ']');
    }
}

/* A nested table fits only one shape, and tuples only one set of names for the states. */
static bool can_share(const pgmb_model *model, uint32_t f, uint32_t owner)
{
    const pgmb_factor *factor = &model->factors[f];
    const pgmb_factor *first = &model->factors[owner];
    pgmb_factor_kind kind = pgmb_kind_of(model, f);
    if (pgmb_is_noisy(kind) || !pgmb_same_shape(model, factor, first))
        return false;
    return kind == PGMB_DENSE || pgmb_same_states(model, factor->scope, first->scope, first->arity);
}

static void write_body(const pgmb_model *model, uint32_t f, uint32_t owner, pgmb_sink *sink)
{
    const pgmb_factor *factor = &model->factors[f];
    pgmb_sparse_factor sparse;
    bool is_sparse = pgmb_model_sparse_factor(model, f, &sparse);
    if (is_sparse) {
        pgmb_sink_text(sink, factor->is_log ? "\n    log_default: " : "\n    default: ");
        pgmb_yaml_write_entry(sink, sparse.default_entry);
        pgmb_sink_text(sink, "\n    tuples:");
    } else {
        pgmb_sink_text(sink, factor->is_log ? "\n    log_table:" : "\n    table:");
    }
    if (owner == PGMB_NONE)
        pgmb_sink_printf(sink, " &table%u", f);
    if (owner < f)
        pgmb_sink_printf(sink, " *table%u", owner);
    else if (is_sparse)
        write_tuples(model, &sparse, sink);
    else
        write_table(model, factor, sink);
}

/* A factor whose table a later one shares gets an anchor. Its owner is then set to PGMB_NONE. */
static void write_factors(const pgmb_model *model, uint32_t *owners, pgmb_sink *sink)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (owners[f] != f)
            owners[owners[f]] = PGMB_NONE;
    pgmb_sink_text(sink, model->n_factors ? "factors:\n" : "factors: []\n");
    for (uint32_t f = 0; f < model->n_factors; f++) {
        write_heading(model, &model->factors[f], sink);
        pgmb_noisy_max noisy;
        if (pgmb_model_noisy_max(model, f, &noisy))
            write_noisy_max(model, &noisy, sink);
        else
            write_body(model, f, owners[f], sink);
        pgmb_sink_char(sink, '\n');
    }
}

static void write_observation(const pgmb_model *model, pgmb_observation seen, size_t position,
                              pgmb_sink *sink)
{
    pgmb_sink_text(sink, position ? ", " : "");
    pgmb_yaml_write_key(sink, pgmb_variable_list(model), seen.variable, " : ");
    pgmb_yaml_write_item(sink, pgmb_state_list(model, seen.variable), seen.state);
}

static void write_likelihood(const pgmb_model *model, pgmb_likelihood likelihood, size_t position,
                             pgmb_sink *sink)
{
    pgmb_sink_text(sink, position ? ", " : "");
    pgmb_yaml_write_key(sink, pgmb_variable_list(model), likelihood.variable, " : ");
    pgmb_sink_text(sink, "{likelihood: ");
    write_entries(sink, likelihood.weights, model->cardinalities[likelihood.variable]);
    pgmb_sink_char(sink, '}');
}

static void write_cases(const pgmb_model *model, pgmb_sink *sink)
{
    if (model->n_cases > 0)
        pgmb_sink_text(sink, model->n_cases > 1 ? "evidence:\n" : "evidence: ");
    for (size_t c = 0; c < model->n_cases; c++) {
        pgmb_sink_text(sink, model->n_cases > 1 ? "  - {" : "{");
        for (size_t i = 0; i < model->cases[c].count; i++)
            write_observation(model, model->cases[c].observations[i], i, sink);
        pgmb_likelihoods likelihoods = pgmb_model_case_likelihoods(model, c);
        for (size_t i = 0; i < likelihoods.count; i++)
            write_likelihood(model, likelihoods.items[i], model->cases[c].count + i, sink);
        pgmb_sink_text(sink, "}\n");
    }
}

static void write_samples(const pgmb_model *model, pgmb_sink *sink)
{
    if (model->samples.count > 0)
        pgmb_sink_text(sink, "samples:\n");
    for (size_t i = 0; i < model->samples.count; i++) {
        const uint32_t *states = pgmb_model_sample(model, i);
        pgmb_sink_text(sink, "  - {");
        for (uint32_t v = 0, position = 0; v < model->n_variables; v++)
            if (states[v] != PGMB_NONE)
                write_observation(model, (pgmb_observation){v, states[v]}, position++, sink);
        pgmb_sink_text(sink, "}\n");
    }
}

static pgmb_status write_document(const pgmb_model *model, uint32_t *owners, pgmb_sink *sink,
                                  pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (owners[f] != f && !can_share(model, f, owners[f]))
            owners[f] = f;
    if (count_nodes(model, owners) > PGMB_MAX_YAML_NODES)
        return pgmb_fail(err, PGMB_ERROR, "it has more values than the limit of %zu",
                         PGMB_MAX_YAML_NODES);
    if (model->name) {
        pgmb_sink_text(sink, "name: ");
        pgmb_yaml_write_name(sink, model->name);
        pgmb_sink_char(sink, '\n');
    }
    write_variables(model, sink);
    write_factors(model, owners, sink);
    if (model->has_cutoff) {
        pgmb_sink_text(sink, "log_cutoff: ");
        pgmb_yaml_write_entry(sink, model->log_cutoff);
        pgmb_sink_char(sink, '\n');
    }
    write_cases(model, sink);
    write_samples(model, sink);
    return PGMB_OK;
}

/* With names, the reader would refuse a stray table, and conditional tables alone that make no
 * Bayesian network. They go under `scope`, with the entries that inference takes. */
static pgmb_status unmark_refused_tables(pgmb_model *view, pgmb_arena *arena, pgmb_error *err)
{
    pgmb_dag dag;
    pgmb_status structure =
        pgmb_is_all_conditional(view) ? pgmb_dag_build(&dag, view, arena, err) : PGMB_OK;
    if (structure == PGMB_NO_MEMORY)
        return structure;
    bool unmarks_all = structure != PGMB_OK;
    if (!unmarks_all && pgmb_first_stray_table(view) == PGMB_NONE)
        return PGMB_OK;

    if (unmarks_all) {
        /* A noisy-max has no other form than that of a conditional table. */
        PGMB_TRY(pgmb_expand_tables(view, PGMB_KEEPS_SPARSE, arena, err));
        PGMB_TRY(pgmb_divide_tables(view, arena, err));
    }
    view->factors = pgmb_arena_copy(arena, view->factors, view->n_factors, sizeof *view->factors);
    if (!view->factors)
        return pgmb_fail_memory(err);
    for (pgmb_factor *table = view->factors; table < view->factors + view->n_factors; table++)
        if (table->is_conditional &&
            (unmarks_all || pgmb_first_stray_row(view, table) != PGMB_NO_ROW))
            table->is_conditional = false;
    return PGMB_OK;
}

static pgmb_status write_view(const pgmb_model *view, pgmb_sink *sink, pgmb_error *err)
{
    uint32_t *owners = pgmb_table_owners(view);
    if (!owners)
        return pgmb_fail_memory(err);
    pgmb_status status = write_document(view, owners, sink, err);
    free(owners);
    return status;
}

pgmb_status pgmb_write_yaml(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err)
{
    (void)options;
    pgmb_model view = *model;
    pgmb_arena arena = {0};
    pgmb_status status = view.variable_names ? unmark_refused_tables(&view, &arena, err) : PGMB_OK;
    if (status == PGMB_OK)
        status = write_view(&view, sink, err);
    pgmb_arena_free(&arena);
    return status;
}
