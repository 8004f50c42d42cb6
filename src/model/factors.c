/* Adding factors to a model. */
#include "base/array.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "model/limits.h"
#include "model/names.h"

#include <float.h>
#include <math.h>
#include <string.h>

pgmb_status pgmb_model_table_size(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                  size_t *n_entries, pgmb_error *err)
{
    uint32_t factor = model->n_factors;
    if (arity > PGMB_MAX_ARITY)
        return pgmb_fail(err, PGMB_ERROR, "factor %u has %zu variables, more than the limit of %zu",
                         factor, arity, PGMB_MAX_ARITY);
    size_t size = 1;
    for (size_t i = 0; i < arity; i++) {
        if (scope[i] >= model->n_variables)
            return pgmb_fail(
                err, PGMB_ERROR,
                "factor %u refers to variable %u, but the model has %u, counted from 0", factor,
                scope[i], model->n_variables);
        for (size_t j = 0; j < i; j++)
            if (scope[j] == scope[i])
                return pgmb_fail(err, PGMB_ERROR, "factor %u has variable %s twice in its scope",
                                 factor, pgmb_variable_label(model, scope[i]).text);
        size *= model->cardinalities[scope[i]];
        if (size > PGMB_MAX_TABLE_ENTRIES)
            return pgmb_fail(
                err, PGMB_ERROR,
                "the table of factor %u is too large: more entries than the limit of %zu", factor,
                PGMB_MAX_TABLE_ENTRIES);
    }
    *n_entries = size;
    return PGMB_OK;
}

pgmb_status pgmb_model_new_table(pgmb_model *model, size_t n_entries, double **table,
                                 pgmb_error *err)
{
    if (n_entries > PGMB_MAX_STORED_ENTRIES - model->total.stored_entries)
        return pgmb_fail(err, PGMB_ERROR,
                         "the tables are too large: more entries than the limit of %zu",
                         PGMB_MAX_STORED_ENTRIES);
    *table = pgmb_arena_alloc(&model->arena, n_entries, sizeof **table);
    if (!*table)
        return pgmb_fail_memory(err);
    model->total.stored_entries += n_entries;
    return PGMB_OK;
}

static pgmb_status check_shape(const pgmb_model *model, const pgmb_factor *factor, pgmb_error *err)
{
    size_t needed = 0;
    PGMB_TRY(pgmb_model_table_size(model, factor->scope, factor->arity, &needed, err));
    if (factor->n_entries != needed)
        return pgmb_fail(err, PGMB_ERROR, "factor %u has %zu entries, but its scope needs %zu",
                         model->n_factors, factor->n_entries, needed);
    return PGMB_OK;
}

pgmb_status pgmb_model_admit_factor(pgmb_model *model, size_t n_entries, pgmb_error *err)
{
    if (model->n_factors == PGMB_MAX_FACTORS)
        return pgmb_fail(err, PGMB_ERROR, "more factors than the limit of %zu", PGMB_MAX_FACTORS);
    if (model->total.entries + n_entries > PGMB_MAX_TOTAL_ENTRIES)
        return pgmb_fail(err, PGMB_ERROR,
                         "the factors together have more entries than the limit of %zu",
                         PGMB_MAX_TOTAL_ENTRIES);
    if (!PGMB_MODEL_RESERVE(model, factors, (size_t)model->n_factors + 1))
        return pgmb_fail_memory(err);
    return PGMB_OK;
}

/* As unsigned integers, the doubles from +0 to DBL_MAX are those below 0x7ff << 52. Testing that
 * for a whole table takes no branch. */
bool pgmb_are_plain_values(const double *entries, size_t count)
{
    const uint64_t exponent_unit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t signs = 0;
#pragma omp simd simdlen(8) reduction(| : signs)
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &entries[i], sizeof bits);
        signs |= bits | (bits + exponent_unit);
    }
    return signs <= INT64_MAX;
}

pgmb_status pgmb_model_check_entries(const pgmb_model *model, const double *table, size_t n_entries,
                                     bool is_log, pgmb_error *err)
{
    if (pgmb_are_plain_values(table, n_entries))
        return PGMB_OK;
    PGMB_USE_OWN_FLOAT_MODE(); /* Comparing a NaN may trap. */
    double least = is_log ? -INFINITY : 0;
    for (size_t i = 0; i < n_entries; i++) {
        double entry = table[i];
        if (entry >= least && entry <= DBL_MAX)
            continue;
        if (isfinite(entry))
            return pgmb_fail(err, PGMB_ERROR, "entry %zu of factor %u is negative (%g)", i,
                             model->n_factors, entry);
        return pgmb_fail(err, PGMB_ERROR, "entry %zu of factor %u is %s", i, model->n_factors,
                         isnan(entry) ? "not a number (NaN)" : "infinite");
    }
    return PGMB_OK;
}

/* Takes the factor by value: the caller's may lie in the array that grows here. */
static pgmb_status append(pgmb_model *model, pgmb_factor factor, pgmb_error *err)
{
    uint32_t *scope = pgmb_arena_alloc(&model->arena, factor.arity, sizeof *scope);
    if (!scope)
        return pgmb_fail_memory(err);
    for (uint32_t i = 0; i < factor.arity; i++)
        scope[i] = factor.scope[i];
    factor.scope = scope;
    return pgmb_model_append_factor(model, factor, err);
}

pgmb_status pgmb_model_adopt_factor(pgmb_model *model, const pgmb_factor *factor, pgmb_error *err)
{
    PGMB_TRY(check_shape(model, factor, err));
    PGMB_TRY(
        pgmb_model_check_entries(model, factor->table, factor->n_entries, factor->is_log, err));
    return append(model, *factor, err);
}

pgmb_status pgmb_model_add_factor(pgmb_model *model, const pgmb_factor *factor, pgmb_error *err)
{
    PGMB_TRY(check_shape(model, factor, err));
    PGMB_TRY(
        pgmb_model_check_entries(model, factor->table, factor->n_entries, factor->is_log, err));
    double *table = NULL;
    PGMB_TRY(pgmb_model_new_table(model, factor->n_entries, &table, err));
    pgmb_factor copy = *factor;
    copy.table = memcpy(table, factor->table, factor->n_entries * sizeof *table);
    return append(model, copy, err);
}

pgmb_status pgmb_model_share_factor(pgmb_model *model, uint32_t original, const uint32_t *scope,
                                    size_t arity, pgmb_error *err)
{
    if (original >= model->n_factors)
        return pgmb_fail(err, PGMB_ERROR,
                         "factor %u shares the table of factor %u, which is not before it",
                         model->n_factors, original);
    pgmb_factor factor = model->factors[original];
    factor.scope = scope;
    factor.arity = (uint32_t)PGMB_MIN(arity, UINT32_MAX);
    PGMB_TRY(check_shape(model, &factor, err));
    return append(model, factor, err);
}

pgmb_status pgmb_model_add_uniform_factor(pgmb_model *model, const pgmb_factor *like,
                                          pgmb_error *err)
{
    pgmb_factor factor = {like->scope, .arity = like->arity, .is_conditional = like->is_conditional,
                          .is_log = like->is_log};
    double *table = NULL;
    PGMB_TRY(pgmb_model_table_size(model, factor.scope, factor.arity, &factor.n_entries, err));
    PGMB_TRY(pgmb_model_new_table(model, factor.n_entries, &table, err));
    double entry =
        factor.is_conditional ? 1.0 / model->cardinalities[factor.scope[factor.arity - 1]] : 1;
    for (size_t i = 0; i < factor.n_entries; i++)
        table[i] = factor.is_log ? log(entry) : entry;
    factor.table = table;
    return pgmb_model_adopt_factor(model, &factor, err);
}
