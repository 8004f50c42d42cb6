/* The factors of a YAML model: their scopes, and tables that are flat, nested or shared. */
#include "formats/yaml/reader.h"

#include "formats/common/training.h"
#include "io/numbers.h"
#include "model/conditional.h"
#include "model/names.h"
#include "model/structure.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* ---- Tables ---- */

pgmb_status pgmb_yaml_read_entry(const pgmb_yaml_reader *in, const pgmb_yaml_node *scalar,
                                 bool is_log, double *entry)
{
    PGMB_TRY(pgmb_yaml_expect(in, scalar, PGMB_YAML_SCALAR, "a number"));
    const char *text = pgmb_yaml_scalar(in, scalar);
    pgmb_parsed parsed = pgmb_parse_double(text, scalar->count, entry);
    if (parsed == PGMB_OUT_OF_RANGE)
        return pgmb_yaml_fail(in, scalar, "%s is beyond the range of a double",
                              pgmb_quote(text, scalar->count).text);
    if (parsed == PGMB_MALFORMED)
        *entry = strcasecmp(text, "-.inf") == 0 ? -INFINITY : NAN;
    if (*entry < INFINITY && (is_log || *entry >= 0))
        return PGMB_OK;
    return pgmb_yaml_unexpected(in, scalar,
                                is_log ? "a number that is finite or -.inf"
                                       : "a number that is finite and not negative");
}

static pgmb_status read_row(const pgmb_yaml_reader *in, pgmb_yaml_node *list, bool is_log,
                            double **entries)
{
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t i = 0; i < list->count; i++)
        PGMB_TRY(pgmb_yaml_read_entry(in, pgmb_yaml_take(in, &cursor), is_log, (*entries)++));
    return PGMB_OK;
}

pgmb_status pgmb_yaml_expect_states(const pgmb_yaml_reader *in, const pgmb_yaml_node *list,
                                    uint32_t variable)
{
    uint32_t cardinality = in->model->cardinalities[variable];
    if (list->kind == PGMB_YAML_LIST && list->count == cardinality)
        return PGMB_OK;
    pgmb_error what;
    pgmb_error_format(&what, NULL, 0, "a list of %u, one for each state of variable %s",
                      cardinality, pgmb_variable_label(in->model, variable).text);
    return pgmb_yaml_unexpected(in, list, what.message);
}

/* A list with an item for each state of the scope's variable at `axis`. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the scope is long
static pgmb_status read_nested(const pgmb_yaml_reader *in, pgmb_yaml_node *list,
                               const pgmb_factor *factor, uint32_t axis, double **entries)
{
    PGMB_TRY(pgmb_yaml_expect_states(in, list, factor->scope[axis]));
    if (axis + 1 == factor->arity)
        return read_row(in, list, factor->is_log, entries);
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t s = 0; s < list->count; s++)
        PGMB_TRY(read_nested(in, pgmb_yaml_take(in, &cursor), factor, axis + 1, entries));
    return PGMB_OK;
}

static bool is_nested(const pgmb_yaml_reader *in, pgmb_yaml_node *table)
{
    return table->kind == PGMB_YAML_LIST && table->count > 0 &&
           pgmb_yaml_resolve(&in->tree, table + 1)->kind == PGMB_YAML_LIST;
}

static pgmb_status read_table(const pgmb_yaml_reader *in, pgmb_yaml_node *table,
                              pgmb_factor *factor)
{
    double *entries;
    PGMB_TRY(pgmb_yaml_locate(
        in, table, pgmb_model_new_table(in->model, factor->n_entries, &entries, in->err)));
    factor->table = entries;
    if (factor->arity == 0 && table->kind == PGMB_YAML_SCALAR)
        return pgmb_yaml_read_entry(in, table, factor->is_log, entries);
    if (factor->arity > 0 && is_nested(in, table))
        return read_nested(in, table, factor, 0, &entries);
    PGMB_TRY(pgmb_yaml_expect(in, table, PGMB_YAML_LIST, "a list of numbers"));
    if (table->count != factor->n_entries)
        return pgmb_yaml_fail(in, table, "this table has %u entries, but its scope needs %zu",
                              table->count, factor->n_entries);
    return read_row(in, table, factor->is_log, &entries);
}

/* A table's mark is 1 + the first factor that used it. */
static pgmb_status share_table(const pgmb_yaml_reader *in, pgmb_yaml_node *table,
                               pgmb_factor *factor)
{
    pgmb_model *model = in->model;
    const pgmb_factor *first = &model->factors[table->mark - 1];
    bool is_flat = !is_nested(in, table);
    bool fits = is_flat ? first->n_entries == factor->n_entries : first->arity == factor->arity;
    for (uint32_t i = 0; fits && !is_flat && i < factor->arity; i++)
        fits = model->cardinalities[first->scope[i]] == model->cardinalities[factor->scope[i]];
    if (!fits || pgmb_kind_of(model, table->mark - 1U) != PGMB_DENSE)
        return pgmb_fail(in->err, PGMB_ERROR,
                         "the shared table of line %u does not have the shape of this scope",
                         table->line);
    if (first->is_log == factor->is_log && first->is_conditional == factor->is_conditional)
        return pgmb_model_share_factor(model, table->mark - 1U, factor->scope, factor->arity,
                                       in->err);
    factor->table = first->table;
    return pgmb_model_adopt_factor(model, factor, in->err);
}

/* In training the table may be NULL, or hold anything. */
static pgmb_status add_factor(const pgmb_yaml_reader *in, pgmb_yaml_node *map,
                              pgmb_yaml_node *table, pgmb_factor *factor)
{
    pgmb_status status = table ? read_table(in, table, factor) : PGMB_ERROR;
    if (status == PGMB_OK && in->source->training && factor->is_conditional &&
        pgmb_first_stray_row(in->model, factor) != PGMB_NO_ROW)
        in->source->training->has_placeholders = true;
    if (status == PGMB_OK)
        status = pgmb_model_adopt_factor(in->model, factor, in->err);
    else if (pgmb_is_placeholder(in->source, status))
        status = pgmb_add_placeholder(in->source, in->model, factor, in->err);
    else
        return status;
    if (table)
        table->mark = in->model->n_factors % (2 * PGMB_MAX_FACTORS);
    return pgmb_yaml_locate(in, map, status);
}

/* ---- Factors ---- */

enum {
    SCOPE,
    VARIABLE,
    GIVEN,
    TUPLES,
    LEAK,
    /* A factor has just one of the rest. */
    TABLE,
    LOG_TABLE,
    DEFAULT,
    LOG_DEFAULT,
    NOISY_MAX,
    NOISY_MIN,
    FACTOR_KEYS
};

static const char *const factor_keys[] = {"scope",       "variable",  "given",     "tuples",
                                          "leak",        "table",     "log_table", "default",
                                          "log_default", "noisy_max", "noisy_min"};

typedef PGMB_ARRAY(uint32_t) scope_list;

static pgmb_status add_to_scope(const pgmb_yaml_reader *in, pgmb_yaml_node *name, scope_list *scope)
{
    uint32_t variable = 0;
    PGMB_TRY(pgmb_yaml_find_variable(in, name, &variable));
    return pgmb_array_push(scope, variable) ? PGMB_OK : pgmb_fail_memory(in->err);
}

/* Appends a list of variables, or a single one, to the scope. */
static pgmb_status read_scope(const pgmb_yaml_reader *in, pgmb_yaml_node *names, scope_list *scope)
{
    if (!names || (names->kind == PGMB_YAML_SCALAR && names->count == 0))
        return PGMB_OK;
    if (names->kind != PGMB_YAML_LIST)
        return add_to_scope(in, names, scope);
    pgmb_yaml_node *cursor = names + 1;
    for (uint32_t i = 0; i < names->count; i++)
        PGMB_TRY(add_to_scope(in, pgmb_yaml_take(in, &cursor), scope));
    return PGMB_OK;
}

/* Finds the key that gives the factor's entries, and checks that the others go with it. */
static pgmb_status choose_form(const pgmb_yaml_reader *in, const pgmb_yaml_node *map,
                               pgmb_yaml_node **values, int *form)
{
    if (!values[SCOPE] == !values[VARIABLE] || (values[SCOPE] && values[GIVEN]))
        return pgmb_yaml_fail(in, map,
                              "a factor needs either 'scope', or 'variable' and perhaps 'given'");
    int n_forms = 0;
    for (int key = TABLE; key < FACTOR_KEYS; key++) {
        *form = values[key] ? key : *form;
        n_forms += values[key] != NULL;
    }
    bool is_sparse = values[DEFAULT] || values[LOG_DEFAULT];
    bool is_noisy = values[NOISY_MAX] || values[NOISY_MIN];
    if ((is_sparse || values[TUPLES]) && !(is_sparse && values[TUPLES] && values[SCOPE]))
        return pgmb_yaml_fail(
            in, map, "a sparse factor needs 'scope', 'default' or 'log_default', and 'tuples'");
    if ((is_noisy || values[LEAK]) && !(is_noisy && values[VARIABLE]))
        return pgmb_yaml_fail(in, map,
                              "a noisy-max needs 'variable', and 'noisy_max' or 'noisy_min'");
    if (n_forms > 1 || (n_forms == 0 && !in->source->training))
        return pgmb_yaml_fail(
            in, map,
            "a factor needs either 'table' or 'log_table', or else one of 'default', "
            "'log_default', 'noisy_max' and 'noisy_min'");
    return PGMB_OK;
}

static pgmb_status read_dense(const pgmb_yaml_reader *in, pgmb_yaml_node *map, pgmb_factor *factor,
                              pgmb_yaml_node *table)
{
    PGMB_TRY(pgmb_yaml_locate(in, map,
                              pgmb_model_table_size(in->model, factor->scope, factor->arity,
                                                    &factor->n_entries, in->err)));
    if (table && table->mark)
        return pgmb_yaml_locate(in, map, share_table(in, table, factor));
    return add_factor(in, map, table, factor);
}

static pgmb_status read_factor(const pgmb_yaml_reader *in, pgmb_yaml_node *map, scope_list *scope)
{
    pgmb_yaml_node *values[FACTOR_KEYS] = {0};
    PGMB_TRY(pgmb_yaml_expect(in, map, PGMB_YAML_MAP,
                              "a factor, such as {scope: [a, b], table: [...]}"));
    PGMB_TRY(pgmb_yaml_read_keys(in, map, factor_keys, FACTOR_KEYS, values));
    int form = TABLE;
    PGMB_TRY(choose_form(in, map, values, &form));

    scope->count = 0;
    PGMB_TRY(read_scope(in, values[values[VARIABLE] ? GIVEN : SCOPE], scope));
    if (values[VARIABLE])
        PGMB_TRY(add_to_scope(in, values[VARIABLE], scope));
    pgmb_factor factor = {.scope = scope->items,
                          .arity = (uint32_t)scope->count,
                          .is_conditional = values[VARIABLE],
                          .is_log = form == LOG_TABLE || form == LOG_DEFAULT};
    if (form == TABLE || form == LOG_TABLE)
        return read_dense(in, map, &factor, values[form]);
    if (form == DEFAULT || form == LOG_DEFAULT)
        return pgmb_yaml_read_sparse(in, map, &factor, values[form], values[TUPLES]);
    return pgmb_yaml_read_noisy_max(in, &factor, form == NOISY_MIN, values[form], values[LEAK]);
}

pgmb_status pgmb_yaml_read_factors(const pgmb_yaml_reader *in, pgmb_yaml_node *list)
{
    PGMB_TRY(pgmb_yaml_expect(in, list, PGMB_YAML_LIST, "a list of factors"));
    scope_list scope = {0};
    pgmb_status status = PGMB_OK;
    pgmb_yaml_node *cursor = list + 1;
    for (uint32_t f = 0; f < list->count && status == PGMB_OK; f++)
        status = read_factor(in, pgmb_yaml_take(in, &cursor), &scope);
    free(scope.items);
    return status;
}

pgmb_yaml_node *pgmb_yaml_table_of(const pgmb_yaml_reader *in, pgmb_yaml_node *factor)
{
    pgmb_yaml_node *values[FACTOR_KEYS] = {0};
    pgmb_yaml_read_keys(in, factor, factor_keys, FACTOR_KEYS, values);
    return values[TABLE] ? values[TABLE] : values[LOG_TABLE];
}
