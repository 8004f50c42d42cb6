/* Adding factors to a model. */
#include "base/array.h"
#include "base/compare.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "model/conditional.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/structure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static pgmb_status fail_repeat(const pgmb_model *model, uint32_t variable, pgmb_error *err)
{
    return pgmb_fail(err, PGMB_ERROR, "factor %u has variable %s twice in its scope",
                     model->n_factors, pgmb_variable_label(model, variable).text);
}

static pgmb_status check_long_scope(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                    pgmb_error *err)
{
    uint32_t *sorted = calloc(arity, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(err);
    qsort(memcpy(sorted, scope, arity * sizeof *scope), arity, sizeof *sorted,
          pgmb_compare_indices);
    pgmb_status status = PGMB_OK;
    for (size_t i = 1; i < arity && status == PGMB_OK; i++)
        if (sorted[i - 1] == sorted[i])
            status = fail_repeat(model, sorted[i], err);
    free(sorted);
    return status;
}

static inline pgmb_status check_scope(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                      pgmb_error *err)
{
    const size_t longest_short_scope = 64; /* in which comparing all pairs beats sorting */
    for (size_t i = 0; i < arity; i++) {
        if (scope[i] >= model->n_variables)
            return pgmb_fail(
                err, PGMB_ERROR,
                "factor %u refers to variable %u, but the model has %u, counted from 0",
                model->n_factors, scope[i], model->n_variables);
        for (size_t j = 0; arity <= longest_short_scope && j < i; j++)
            if (scope[j] == scope[i])
                return fail_repeat(model, scope[i], err);
    }
    return arity <= longest_short_scope ? PGMB_OK : check_long_scope(model, scope, arity, err);
}

pgmb_status pgmb_model_check_scope(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                   pgmb_error *err)
{
    return check_scope(model, scope, arity, err);
}

double pgmb_full_entries(const pgmb_model *model, const uint32_t *scope, uint32_t arity)
{
    double n_entries = 1;
    for (uint32_t i = 0; i < arity; i++) {
        /* An overflow could trap in the program that calls us. */
        if (n_entries > DBL_MAX / PGMB_MAX_STATES)
            return INFINITY;
        n_entries *= model->cardinalities[scope[i]];
    }
    return n_entries;
}

bool pgmb_can_be_dense(const pgmb_model *model, const uint32_t *scope, uint32_t arity)
{
    return arity <= PGMB_MAX_ARITY &&
           pgmb_full_entries(model, scope, arity) <= (double)PGMB_MAX_TABLE_ENTRIES;
}

bool pgmb_same_shape(const pgmb_model *model, const pgmb_factor *a, const pgmb_factor *b)
{
    if (a->arity != b->arity)
        return false;
    for (uint32_t i = 0; i < a->arity; i++)
        if (model->cardinalities[a->scope[i]] != model->cardinalities[b->scope[i]])
            return false;
    return true;
}

pgmb_status pgmb_model_table_size(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                  size_t *n_entries, pgmb_error *err)
{
    uint32_t factor = model->n_factors;
    if (arity > PGMB_MAX_ARITY)
        return pgmb_fail(err, PGMB_ERROR, "factor %u has %zu variables, more than the limit of %zu",
                         factor, arity, PGMB_MAX_ARITY);
    PGMB_TRY(check_scope(model, scope, arity, err));
    size_t size = 1;
    for (size_t i = 0; i < arity; i++) {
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
    if (!model->structures)
        return PGMB_OK;
    if (!PGMB_MODEL_RESERVE(model, structures, (size_t)model->n_factors + 1))
        return pgmb_fail_memory(err);
    model->structures[model->n_factors] = (pgmb_structure){.kind = PGMB_DENSE};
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

pgmb_status pgmb_model_append_structured(pgmb_model *model, pgmb_factor factor,
                                         pgmb_structure structure, pgmb_error *err)
{
    if (!model->structures) {
        if (!PGMB_MODEL_RESERVE(model, structures, (size_t)model->n_factors + 1))
            return pgmb_fail_memory(err);
        for (uint32_t f = 0; f < model->n_factors; f++)
            model->structures[f] = (pgmb_structure){.kind = PGMB_DENSE};
    }
    PGMB_TRY(append(model, factor, err));
    model->structures[model->n_factors - 1] = structure;
    return PGMB_OK;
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

pgmb_status pgmb_model_add_conditional(pgmb_model *model, const pgmb_factor *factor,
                                       pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    if (factor->arity == 0)
        return pgmb_fail(err, PGMB_ERROR, "a conditional table needs a variable");
    PGMB_TRY(check_shape(model, factor, err));
    size_t row = pgmb_first_stray_row(model, factor);
    if (row != PGMB_NO_ROW)
        return pgmb_fail(err, PGMB_ERROR,
                         "the probabilities of %s sum to %g, not 1; a conditional table is for the "
                         "last variable of its scope",
                         pgmb_label_row(model, factor, row).text, pgmb_row_sum(model, factor, row));
    pgmb_factor table = *factor;
    table.is_conditional = true;
    return pgmb_model_add_factor(model, &table, err);
}

static pgmb_status share_structure(pgmb_model *model, uint32_t original, pgmb_factor factor,
                                   pgmb_error *err)
{
    PGMB_TRY(check_scope(model, factor.scope, factor.arity, err));
    if (!pgmb_same_shape(model, &model->factors[original], &factor))
        return pgmb_fail(err, PGMB_ERROR,
                         "factor %u shares the entries of factor %u, whose variables have other "
                         "numbers of states",
                         model->n_factors, original);
    pgmb_structure structure = model->structures[original];
    structure.expanded = NULL;
    return pgmb_model_append_structured(model, factor, structure, err);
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
    if (pgmb_kind_of(model, original) != PGMB_DENSE)
        return share_structure(model, original, factor, err);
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
