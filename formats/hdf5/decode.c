/* From its columns to a model. */
#include "formats/hdf5/layout.h"

#include "base/error.h"
#include "formats/common/remarks.h"
#include "model/likelihoods.h"
#include "model/limits.h"
#include "model/model.h"
#include "model/structure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct decoder {
    const pgmb_slice *slices;
    size_t used[PGMB_MODEL_COLUMNS];
    pgmb_model *model;
    pgmb_error *err;
    bool has_plain_tables; /* which need no check one by one */
    PGMB_ARRAY(const char *) state_names;
    PGMB_ARRAY(pgmb_likelihood) likelihoods; /* of one case */
} decoder;

static pgmb_status blame(const decoder *in, pgmb_model_column column, pgmb_status status)
{
    if (status == PGMB_ERROR)
        pgmb_error_format(in->err, pgmb_model_columns[column].name, 0, "%s", in->err->message);
    return status;
}

static bool has_more(const decoder *in, pgmb_model_column column)
{
    return in->used[column] < in->slices[column].count;
}

/* The next `count` items of a column; `items_pointer` is a `const T **`. */
static inline pgmb_status take(decoder *in, pgmb_model_column column, size_t count,
                               size_t item_size, void *items_pointer)
{
    pgmb_slice slice = in->slices[column];
    if (count > slice.count - in->used[column])
        return pgmb_fail_at(in->err, pgmb_model_columns[column].name, 0,
                            "has %zu items, but the model needs more", slice.count);
    const char *items = count ? (const char *)slice.items + in->used[column] * item_size : NULL;
    memcpy(items_pointer, (const void *)&items, sizeof items);
    in->used[column] += count;
    return PGMB_OK;
}

#define TAKE(in, column, count, items) take(in, column, count, sizeof **(items), (void *)(items))

/* NULL if the column is empty. The last name need not bring its own NUL. */
static inline pgmb_status take_name(decoder *in, pgmb_model_column column, const char **name)
{
    *name = NULL;
    if (in->slices[column].count == 0)
        return PGMB_OK;
    PGMB_TRY(TAKE(in, column, 1, name));
    in->used[column] = PGMB_MIN(in->used[column] + strlen(*name), in->slices[column].count);
    return PGMB_OK;
}

static pgmb_status decode_variable(decoder *in)
{
    const uint32_t *cardinality;
    const char *name, *state;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_CARDINALITIES, 1, &cardinality));
    PGMB_TRY(take_name(in, PGMB_COLUMN_VARIABLE_NAMES, &name));
    PGMB_TRY(take_name(in, PGMB_COLUMN_STATE_NAMES, &state));
    bool has_state_names = state && *state && *cardinality <= PGMB_MAX_STATES;
    in->state_names.count = 0;
    for (uint32_t s = 0; has_state_names && s < *cardinality; s++) {
        if (s > 0)
            PGMB_TRY(take_name(in, PGMB_COLUMN_STATE_NAMES, &state));
        if (!pgmb_array_push(&in->state_names, state))
            return pgmb_fail_memory(in->err);
    }
    return pgmb_model_add_variable(in->model, name, *cardinality,
                                   has_state_names ? in->state_names.items : NULL, in->err);
}

static pgmb_status decode_kind(decoder *in, uint8_t *kind)
{
    const uint8_t *stored;
    if (in->slices[PGMB_COLUMN_TABLE_KINDS].count == 0)
        return PGMB_OK;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TABLE_KINDS, 1, &stored));
    *kind = *stored;
    if (*kind > (PGMB_TABLE_IS_CONDITIONAL | PGMB_TABLE_IS_LOG))
        return blame(in, PGMB_COLUMN_TABLE_KINDS,
                     pgmb_fail(in->err, PGMB_ERROR, "there is no kind %d", *kind));
    return PGMB_OK;
}

static pgmb_status share_table(pgmb_model *model, pgmb_indices scope, uint8_t kind,
                               pgmb_factor_kind structure, uint32_t owner, pgmb_error *err)
{
    if (owner < model->n_factors && (pgmb_table_kind(&model->factors[owner]) != kind ||
                                     pgmb_kind_of(model, owner) != structure))
        return pgmb_fail(err, PGMB_ERROR, "factor %u shares a table of another kind",
                         model->n_factors);
    return pgmb_model_share_factor(model, owner, scope.values, scope.count, err);
}

static pgmb_status take_table(decoder *in, pgmb_indices scope, uint8_t kind)
{
    size_t n_entries;
    const double *table;
    PGMB_TRY(
        blame(in, PGMB_COLUMN_SCOPES,
              pgmb_model_table_size(in->model, scope.values, scope.count, &n_entries, in->err)));
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TABLES, n_entries, &table));
    if (!in->has_plain_tables)
        PGMB_TRY(blame(in, PGMB_COLUMN_TABLES,
                       pgmb_model_check_entries(in->model, table, n_entries,
                                                kind & PGMB_TABLE_IS_LOG, in->err)));
    pgmb_factor factor = {scope.values,
                          table,
                          n_entries,
                          (uint32_t)scope.count,
                          kind & PGMB_TABLE_IS_CONDITIONAL,
                          kind & PGMB_TABLE_IS_LOG};
    return blame(in, PGMB_COLUMN_TABLES, pgmb_model_append_factor(in->model, factor, in->err));
}

static pgmb_status decode_structure(decoder *in, uint8_t kind, pgmb_factor_kind *structure)
{
    const uint8_t *stored;
    if (in->slices[PGMB_COLUMN_FACTOR_KINDS].count == 0)
        return PGMB_OK;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_FACTOR_KINDS, 1, &stored));
    if (*stored > PGMB_NOISY_MIN)
        return blame(in, PGMB_COLUMN_FACTOR_KINDS,
                     pgmb_fail(in->err, PGMB_ERROR, "there is no kind %d", *stored));
    *structure = *stored;
    if ((*structure == PGMB_SPARSE && kind & PGMB_TABLE_IS_CONDITIONAL) ||
        (pgmb_is_noisy(*structure) && kind != PGMB_TABLE_IS_CONDITIONAL))
        return blame(in, PGMB_COLUMN_TABLE_KINDS,
                     pgmb_fail(in->err, PGMB_ERROR, "factor %u, of kind %d, cannot have %d here",
                               in->model->n_factors, *stored, kind));
    return PGMB_OK;
}

static pgmb_status take_tuples(decoder *in, pgmb_indices scope, bool is_log)
{
    const uint32_t *count;
    const double *entries;
    pgmb_sparse_factor sparse = {scope.values, (uint32_t)scope.count, .is_log = is_log};
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TUPLE_COUNTS, 1, &count));
    sparse.n_tuples = *count;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TUPLES, sparse.n_tuples * sparse.arity, &sparse.tuples));
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TABLES, 1 + sparse.n_tuples, &entries));
    sparse.default_entry = entries[0];
    sparse.entries = entries + 1;
    return blame(in, PGMB_COLUMN_TUPLES, pgmb_model_add_sparse_factor(in->model, &sparse, in->err));
}

static pgmb_status take_effects(decoder *in, pgmb_indices scope, bool is_min)
{
    pgmb_noisy_max noisy = {scope.values, (uint32_t)scope.count, .is_min = is_min};
    PGMB_TRY(blame(in, PGMB_COLUMN_SCOPES,
                   pgmb_model_check_scope(in->model, scope.values, scope.count, in->err)));
    if (noisy.arity > 0)
        noisy.n_effects = pgmb_count_effects(in->model, noisy.scope, noisy.arity);
    PGMB_TRY(TAKE(in, PGMB_COLUMN_TABLES, noisy.n_effects, &noisy.effects));
    return blame(in, PGMB_COLUMN_TABLES, pgmb_model_add_noisy_max(in->model, &noisy, in->err));
}

static pgmb_status decode_factor(decoder *in)
{
    pgmb_model *model = in->model;
    const uint32_t *arity, *variables, *owner = &model->n_factors;
    uint8_t kind = 0;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_ARITIES, 1, &arity));
    PGMB_TRY(TAKE(in, PGMB_COLUMN_SCOPES, *arity, &variables));
    pgmb_indices scope = {variables, *arity};
    PGMB_TRY(decode_kind(in, &kind));
    pgmb_factor_kind structure = PGMB_DENSE;
    PGMB_TRY(decode_structure(in, kind, &structure));
    if (in->slices[PGMB_COLUMN_TABLE_OWNERS].count > 0)
        PGMB_TRY(TAKE(in, PGMB_COLUMN_TABLE_OWNERS, 1, &owner));
    if (*owner != model->n_factors)
        return blame(in, PGMB_COLUMN_TABLE_OWNERS,
                     share_table(model, scope, kind, structure, *owner, in->err));
    if (structure == PGMB_DENSE)
        return take_table(in, scope, kind);
    if (structure == PGMB_SPARSE)
        return take_tuples(in, scope, kind & PGMB_TABLE_IS_LOG);
    return take_effects(in, scope, structure == PGMB_NOISY_MIN);
}

static pgmb_status decode_likelihoods(decoder *in)
{
    const uint32_t *count, *variables;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_LIKELIHOOD_COUNTS, 1, &count));
    PGMB_TRY(TAKE(in, PGMB_COLUMN_LIKELIHOOD_VARIABLES, *count, &variables));
    in->likelihoods.count = 0;
    for (uint32_t i = 0; i < *count; i++) {
        pgmb_likelihood one = {variables[i], NULL};
        /* A variable that is out of range is refused with its case. */
        if (one.variable < in->model->n_variables)
            PGMB_TRY(TAKE(in, PGMB_COLUMN_LIKELIHOODS, in->model->cardinalities[one.variable],
                          &one.weights));
        if (!pgmb_array_push(&in->likelihoods, one))
            return pgmb_fail_memory(in->err);
    }
    return PGMB_OK;
}

static pgmb_status decode_case(decoder *in)
{
    const uint32_t *count, *pairs;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_CASE_SIZES, 1, &count));
    PGMB_TRY(TAKE(in, PGMB_COLUMN_OBSERVATIONS, 2 * (size_t)*count, &pairs));
    pgmb_evidence evidence = {(const pgmb_observation *)pairs, *count};
    if (in->slices[PGMB_COLUMN_LIKELIHOOD_COUNTS].count > 0)
        PGMB_TRY(decode_likelihoods(in));
    pgmb_likelihoods likelihoods = {in->likelihoods.items, in->likelihoods.count};
    return blame(in, PGMB_COLUMN_OBSERVATIONS,
                 pgmb_model_add_soft_case(in->model, evidence, likelihoods, in->err));
}

static pgmb_status decode_sample(decoder *in)
{
    const uint32_t *states;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_SAMPLES, in->model->n_variables, &states));
    return blame(in, PGMB_COLUMN_SAMPLES, pgmb_model_add_sample(in->model, states, in->err));
}

static pgmb_status decode_query(decoder *in, pgmb_indices *query)
{
    *query = (pgmb_indices){.count = in->slices[PGMB_COLUMN_QUERY].count};
    if (query->count == 0)
        return PGMB_OK;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_QUERY, query->count, &query->values));
    PGMB_TRY(blame(in, PGMB_COLUMN_QUERY, pgmb_query_check(in->model, *query, in->err)));
    query->values =
        pgmb_arena_copy(&in->model->arena, query->values, query->count, sizeof(uint32_t));
    return query->values ? PGMB_OK : pgmb_fail_memory(in->err);
}

static pgmb_status decode_cutoff(decoder *in)
{
    const double *cutoff;
    PGMB_TRY(TAKE(in, PGMB_COLUMN_LOG_CUTOFF, 1, &cutoff));
    if (!isfinite(*cutoff))
        return blame(in, PGMB_COLUMN_LOG_CUTOFF, pgmb_fail(in->err, PGMB_ERROR, "must be finite"));
    in->model->has_cutoff = true;
    in->model->log_cutoff = *cutoff;
    return PGMB_OK;
}

static pgmb_status decode_parts(decoder *in, pgmb_indices *query)
{
    const char *name;
    PGMB_TRY(take_name(in, PGMB_COLUMN_NAME, &name));
    PGMB_TRY(blame(in, PGMB_COLUMN_NAME, pgmb_model_set_name(in->model, name, in->err)));
    while (has_more(in, PGMB_COLUMN_CARDINALITIES))
        PGMB_TRY(decode_variable(in));
    size_t n_factors = in->slices[PGMB_COLUMN_ARITIES].count;
    if (!PGMB_MODEL_RESERVE(in->model, factors, PGMB_MIN(n_factors, PGMB_MAX_FACTORS)))
        return pgmb_fail_memory(in->err);
    while (has_more(in, PGMB_COLUMN_ARITIES))
        PGMB_TRY(decode_factor(in));
    while (has_more(in, PGMB_COLUMN_CASE_SIZES))
        PGMB_TRY(decode_case(in));
    while (has_more(in, PGMB_COLUMN_SAMPLES) && in->model->n_variables > 0)
        PGMB_TRY(decode_sample(in));
    PGMB_TRY(decode_query(in, query));
    if (has_more(in, PGMB_COLUMN_LOG_CUTOFF))
        PGMB_TRY(decode_cutoff(in));

    for (pgmb_model_column column = 0; column < PGMB_MODEL_COLUMNS; column++)
        if (has_more(in, column))
            return pgmb_fail_at(in->err, pgmb_model_columns[column].name, 0,
                                "has %zu items, but the model needs only %zu",
                                in->slices[column].count, in->used[column]);
    return PGMB_OK;
}

pgmb_status pgmb_decode_model(const pgmb_slice slices[PGMB_MODEL_COLUMNS], pgmb_model *model,
                              pgmb_indices *query, pgmb_error *err)
{
    decoder in = {.slices = slices, .model = model, .err = err};
    pgmb_slice tables = slices[PGMB_COLUMN_TABLES];
    in.has_plain_tables = pgmb_are_plain_values(tables.items, tables.count);
    pgmb_status status = decode_parts(&in, query);
    free((void *)in.state_names.items);
    free(in.likelihoods.items);
    if (status == PGMB_OK && slices[PGMB_COLUMN_TABLE_KINDS].count > 0)
        status = pgmb_remark_on_stray_table(model, err);
    return status;
}
