/* The variables of a YAML model that is to be learned. It may name them only in its factors, and
 * leave their states to the samples. */
#include "formats/common/found_states.h"
#include "formats/common/training.h"
#include "formats/yaml/reader.h"
#include "model/names.h"

#include <stdlib.h>

typedef struct mention {
    pgmb_yaml_node *name;
    pgmb_yaml_node *states; /* as declared, or NULL */
    /* Variables in the same place of a shared table need the same states, and so form a group. */
    uint32_t towards_leader;
    pgmb_yaml_node *group_states; /* of a leader: those of any member, or NULL */
} mention;

typedef struct first_use {
    pgmb_yaml_node *table;
    size_t start; /* of its factor's scope */
    size_t arity;
} first_use;

typedef struct outline {
    pgmb_yaml_reader *in;
    pgmb_model *names; /* the variables so far, with one state each */
    PGMB_ARRAY(mention) mentions;
    PGMB_ARRAY(uint32_t) scopes;
    PGMB_ARRAY(first_use) tables; /* a table's mark is 1 + its place here */
    pgmb_found_states found;      /* a list for each variable, of which the leaders' are used */
} outline;

/* ---- Names ---- */

static pgmb_status declare(outline *o, pgmb_yaml_node *name, pgmb_yaml_node *states)
{
    const pgmb_yaml_reader *in = o->in;
    PGMB_TRY(pgmb_yaml_expect(in, name, PGMB_YAML_SCALAR, "the name of a variable"));
    mention fresh = {name, states && !states->is_null ? states : NULL, o->names->n_variables, NULL};
    if (!pgmb_array_push(&o->mentions, fresh))
        return pgmb_fail_memory(in->err);
    return pgmb_yaml_locate(
        in, name, pgmb_model_add_variable(o->names, pgmb_yaml_scalar(in, name), 1, NULL, in->err));
}

static pgmb_status declare_all(outline *o, pgmb_yaml_node *variables)
{
    const pgmb_yaml_reader *in = o->in;
    for (pgmb_yaml_node *cursor = variables + 1; cursor < pgmb_yaml_next(&in->tree, variables);) {
        pgmb_yaml_node *name = pgmb_yaml_take(in, &cursor);
        PGMB_TRY(declare(o, name, pgmb_yaml_take(in, &cursor)));
    }
    return PGMB_OK;
}

static uint32_t variable_named(const outline *o, const char *name)
{
    return pgmb_match_variable(o->names, name, strlen(name));
}

static pgmb_status add_to_scope(outline *o, pgmb_yaml_node *name)
{
    PGMB_TRY(pgmb_yaml_expect(o->in, name, PGMB_YAML_SCALAR, "a variable"));
    uint32_t variable = variable_named(o, pgmb_yaml_scalar(o->in, name));
    if (variable == PGMB_NONE) {
        variable = o->names->n_variables;
        PGMB_TRY(declare(o, name, NULL));
    }
    return pgmb_array_push(&o->scopes, variable) ? PGMB_OK : pgmb_fail_memory(o->in->err);
}

/* Nothing, one name, or a list of them. */
static pgmb_status add_all_to_scope(outline *o, pgmb_yaml_node *names)
{
    if (!names || (names->kind == PGMB_YAML_SCALAR && names->count == 0))
        return PGMB_OK;
    if (names->kind != PGMB_YAML_LIST)
        return add_to_scope(o, names);
    pgmb_yaml_node *cursor = names + 1;
    for (uint32_t i = 0; i < names->count; i++)
        PGMB_TRY(add_to_scope(o, pgmb_yaml_take(o->in, &cursor)));
    return PGMB_OK;
}

/* ---- Groups ---- */

static uint32_t leader_of(const outline *o, uint32_t variable)
{
    mention *all = o->mentions.items;
    while (all[variable].towards_leader != variable) {
        all[variable].towards_leader = all[all[variable].towards_leader].towards_leader;
        variable = all[variable].towards_leader;
    }
    return variable;
}

static void join_scopes(outline *o, first_use earlier, size_t start)
{
    for (size_t i = 0; earlier.arity == o->scopes.count - start && i < earlier.arity; i++) {
        uint32_t first = leader_of(o, o->scopes.items[earlier.start + i]);
        uint32_t second = leader_of(o, o->scopes.items[start + i]);
        o->mentions.items[PGMB_MAX(first, second)].towards_leader = PGMB_MIN(first, second);
    }
}

static pgmb_status note_factor(outline *o, pgmb_yaml_node *map)
{
    const pgmb_yaml_reader *in = o->in;
    size_t start = o->scopes.count;
    PGMB_TRY(add_all_to_scope(o, pgmb_yaml_value_of(in, map, "scope")));
    PGMB_TRY(add_all_to_scope(o, pgmb_yaml_value_of(in, map, "given")));
    PGMB_TRY(add_all_to_scope(o, pgmb_yaml_value_of(in, map, "variable")));
    pgmb_yaml_node *table = pgmb_yaml_value_of(in, map, "table");
    table = table ? table : pgmb_yaml_value_of(in, map, "log_table");
    if (!table)
        return PGMB_OK;
    if (table->mark) {
        join_scopes(o, o->tables.items[table->mark - 1], start);
        return PGMB_OK;
    }
    if (!pgmb_array_push(&o->tables, (first_use){table, start, o->scopes.count - start}))
        return pgmb_fail_memory(in->err);
    table->mark = o->tables.count % PGMB_MAX_YAML_NODES;
    return PGMB_OK;
}

static pgmb_status note_factors(outline *o, pgmb_yaml_node *factors)
{
    PGMB_TRY(pgmb_yaml_expect(o->in, factors, PGMB_YAML_LIST, "a list of factors"));
    pgmb_yaml_node *cursor = factors + 1;
    for (uint32_t f = 0; f < factors->count; f++)
        PGMB_TRY(note_factor(o, pgmb_yaml_take(o->in, &cursor)));
    for (size_t i = 0; i < o->tables.count; i++)
        o->tables.items[i].table->mark = 0;
    for (uint32_t v = o->names->n_variables; v-- > 0;)
        if (o->mentions.items[v].states)
            o->mentions.items[leader_of(o, v)].group_states = o->mentions.items[v].states;
    return PGMB_OK;
}

/* ---- States ---- */

/* The list that takes the values of a variable; PGMB_NONE if it is unknown or has its states. */
static uint32_t list_for(const outline *o, const char *name)
{
    uint32_t variable = variable_named(o, name);
    if (variable == PGMB_NONE)
        return PGMB_NONE;
    uint32_t leader = leader_of(o, variable);
    return o->mentions.items[leader].group_states ? PGMB_NONE : leader;
}

static pgmb_status scan_csv(outline *o, const pgmb_csv *csv)
{
    uint32_t *lists = pgmb_arena_alloc(&o->found.arena, csv->n_columns, sizeof *lists);
    if (!lists)
        return pgmb_fail_memory(o->in->err);
    bool is_needed = false;
    for (size_t i = 0; i < csv->n_columns; i++) {
        lists[i] = csv->columns[i].is_ignored ? PGMB_NONE : list_for(o, csv->columns[i].name);
        is_needed |= lists[i] != PGMB_NONE;
    }
    return is_needed ? pgmb_found_states_scan(&o->found, csv, lists, o->in->err) : PGMB_OK;
}

/* What is malformed is passed over here, and refused when the samples are read. */
static pgmb_status scan_sample(outline *o, pgmb_yaml_node *map)
{
    const pgmb_yaml_reader *in = o->in;
    pgmb_yaml_node *cursor = map + 1;
    for (uint32_t i = 0; map->kind == PGMB_YAML_MAP && i < map->count; i += 2) {
        pgmb_yaml_node *key = pgmb_yaml_take(in, &cursor);
        pgmb_yaml_node *value = pgmb_yaml_take(in, &cursor);
        if (key->kind != PGMB_YAML_SCALAR || value->kind != PGMB_YAML_SCALAR ||
            pgmb_yaml_is_missing(in, value))
            continue;
        uint32_t list = list_for(o, pgmb_yaml_scalar(in, key));
        pgmb_span text = {pgmb_yaml_scalar(in, value), value->count};
        if (list != PGMB_NONE)
            PGMB_TRY(pgmb_found_states_add(&o->found, list, text, in->err));
    }
    return PGMB_OK;
}

static pgmb_status find_states(outline *o, pgmb_yaml_node *samples)
{
    const pgmb_csv *csv = o->in->source->training->samples;
    PGMB_TRY(pgmb_found_states_init(&o->found, o->names->n_variables, o->in->err));
    if (csv)
        PGMB_TRY(scan_csv(o, csv));
    if (!samples || samples->kind != PGMB_YAML_LIST)
        return samples ? scan_sample(o, samples) : PGMB_OK;
    pgmb_yaml_node *cursor = samples + 1;
    for (uint32_t i = 0; i < samples->count; i++)
        PGMB_TRY(scan_sample(o, pgmb_yaml_take(o->in, &cursor)));
    return PGMB_OK;
}

static void note_states(const outline *o, uint32_t variable, size_t count)
{
    pgmb_error *note = &o->in->source->training->note;
    pgmb_error_format(note, NULL, 0, "%s%s %s %zu", note->message,
                      note->message[0] ? "," : "states found in the samples:",
                      pgmb_variable_label(o->names, variable).text, count);
}

static pgmb_status add_variable(outline *o, uint32_t variable)
{
    pgmb_yaml_reader *in = o->in;
    mention own = o->mentions.items[variable];
    uint32_t leader = leader_of(o, variable);
    pgmb_yaml_node *declared = own.states ? own.states : o->mentions.items[leader].group_states;
    if (declared)
        return pgmb_yaml_read_variable(in, own.name, declared);

    pgmb_value_list *values = &o->found.lists[leader];
    pgmb_status status = leader == variable ? pgmb_found_states_settle(values, in->err) : PGMB_OK;
    if (values->count == 0)
        status = pgmb_fail(in->err, PGMB_ERROR, "no sample gives it a value");
    if (status != PGMB_OK)
        return pgmb_yaml_fail(in, own.name, "variable %s: %s; list its states under 'variables'",
                              pgmb_variable_label(o->names, variable).text, in->err->message);
    note_states(o, variable, values->count);
    in->source->training->has_placeholders = true;
    return pgmb_yaml_locate(in, own.name,
                            pgmb_model_add_variable(in->model, pgmb_yaml_scalar(in, own.name),
                                                    (uint32_t)values->count, values->items,
                                                    in->err));
}

static pgmb_status read_outline(outline *o, pgmb_yaml_node *variables, pgmb_yaml_node *factors,
                                pgmb_yaml_node *samples)
{
    PGMB_TRY(pgmb_model_new(&o->names, o->in->err));
    if (variables)
        PGMB_TRY(declare_all(o, variables));
    PGMB_TRY(note_factors(o, factors));
    PGMB_TRY(find_states(o, samples));
    for (uint32_t v = 0; v < o->names->n_variables; v++)
        PGMB_TRY(add_variable(o, v));
    return PGMB_OK;
}

pgmb_status pgmb_yaml_read_outline(pgmb_yaml_reader *in, pgmb_yaml_node *variables,
                                   pgmb_yaml_node *factors, pgmb_yaml_node *samples)
{
    outline o = {.in = in};
    pgmb_status status = read_outline(&o, variables, factors, samples);
    pgmb_model_free(o.names);
    free(o.mentions.items);
    free(o.scopes.items);
    free(o.tables.items);
    pgmb_found_states_free(&o.found);
    return status;
}
