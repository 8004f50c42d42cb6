/* Sparse factors: a default entry, and the tuples of states that have another. */
#include "model/limits.h"
#include "model/names.h"
#include "model/structure.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t *tuple_at(const pgmb_sparse_factor *sparse, size_t index)
{
    return sparse->tuples + index * sparse->arity;
}

static int compare_tuples(const pgmb_sparse_factor *sparse, size_t a, size_t b)
{
    for (uint32_t i = 0; i < sparse->arity; i++)
        if (tuple_at(sparse, a)[i] != tuple_at(sparse, b)[i])
            return tuple_at(sparse, a)[i] < tuple_at(sparse, b)[i] ? -1 : 1;
    return 0;
}

/* Equal tuples stay in the order in which they were listed. */
static int compare_positions(const void *left, const void *right, void *sparse)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_tuples(sparse, a, b);
    return order ? order : (a > b) - (a < b);
}

size_t *pgmb_sorted_tuples(const pgmb_sparse_factor *sparse)
{
    size_t *order = calloc(sparse->n_tuples + 1, sizeof *order);
    bool is_sorted = true;
    for (size_t t = 0; order && t < sparse->n_tuples; t++) {
        order[t] = t;
        is_sorted = is_sorted && (t == 0 || compare_tuples(sparse, t - 1, t) <= 0);
    }
    if (!is_sorted)
        qsort_r(order, sparse->n_tuples, sizeof *order, compare_positions, (void *)sparse);
    return order;
}

static pgmb_status check_states(const pgmb_model *model, const pgmb_sparse_factor *sparse,
                                size_t *culprit, pgmb_error *err)
{
    for (size_t t = 0; t < sparse->n_tuples; t++) {
        for (uint32_t i = 0; i < sparse->arity; i++) {
            if (tuple_at(sparse, t)[i] < model->cardinalities[sparse->scope[i]])
                continue;
            *culprit = t;
            return pgmb_fail(err, PGMB_ERROR, "tuple %zu of factor %u: variable %s has no state %u",
                             t, model->n_factors, pgmb_variable_label(model, sparse->scope[i]).text,
                             tuple_at(sparse, t)[i]);
        }
    }
    return PGMB_OK;
}

/* Leaves the first of each run of equal tuples in `order`, and counts them. */
static pgmb_status drop_repeats(const pgmb_model *model, const pgmb_sparse_factor *sparse,
                                size_t *order, size_t *count, size_t *culprit, pgmb_error *err)
{
    for (size_t t = 0; t < sparse->n_tuples; t++) {
        if (*count == 0 || compare_tuples(sparse, order[*count - 1], order[t]) != 0) {
            order[(*count)++] = order[t];
        } else if (sparse->entries[order[*count - 1]] != sparse->entries[order[t]]) {
            *culprit = order[t];
            return pgmb_fail(err, PGMB_ERROR,
                             "tuple %zu of factor %u was listed before, with another value",
                             order[t], model->n_factors);
        }
    }
    return PGMB_OK;
}

static pgmb_status store(pgmb_model *model, const pgmb_sparse_factor *sparse, const size_t *order,
                         size_t count, pgmb_error *err)
{
    double *table = NULL;
    PGMB_TRY(pgmb_model_new_table(model, 1 + count, &table, err));
    uint32_t *tuples = pgmb_arena_alloc(&model->arena, count * sparse->arity, sizeof *tuples);
    if (!tuples)
        return pgmb_fail_memory(err);
    table[0] = sparse->default_entry;
    for (size_t t = 0; t < count; t++) {
        table[1 + t] = sparse->entries[order[t]];
        for (uint32_t i = 0; i < sparse->arity; i++)
            tuples[t * sparse->arity + i] = tuple_at(sparse, order[t])[i];
    }
    pgmb_factor factor = {sparse->scope, table, 1 + count, sparse->arity, .is_log = sparse->is_log};
    pgmb_structure structure = {PGMB_SPARSE, model->n_factors, .tuples = tuples};
    return pgmb_model_append_structured(model, factor, structure, err);
}

pgmb_status pgmb_model_add_tuples(pgmb_model *model, const pgmb_sparse_factor *sparse,
                                  size_t *culprit, pgmb_error *err)
{
    PGMB_TRY(pgmb_model_check_scope(model, sparse->scope, sparse->arity, err));
    if (pgmb_model_check_entries(model, &sparse->default_entry, 1, sparse->is_log, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "the default entry of factor %u cannot be %g",
                         model->n_factors, sparse->default_entry);
    PGMB_TRY(
        pgmb_model_check_entries(model, sparse->entries, sparse->n_tuples, sparse->is_log, err));
    PGMB_TRY(check_states(model, sparse, culprit, err));

    size_t *order = pgmb_sorted_tuples(sparse);
    if (!order)
        return pgmb_fail_memory(err);
    size_t count = 0;
    pgmb_status status = drop_repeats(model, sparse, order, &count, culprit, err);
    if (status == PGMB_OK)
        status = store(model, sparse, order, count, err);
    free(order);
    return status;
}

pgmb_status pgmb_model_add_sparse_factor(pgmb_model *model, const pgmb_sparse_factor *sparse,
                                         pgmb_error *err)
{
    size_t culprit = 0;
    return pgmb_model_add_tuples(model, sparse, &culprit, err);
}

bool pgmb_model_sparse_factor(const pgmb_model *model, uint32_t factor, pgmb_sparse_factor *sparse)
{
    if (pgmb_kind_of(model, factor) != PGMB_SPARSE)
        return false;
    const pgmb_factor *stored = &model->factors[factor];
    *sparse = (pgmb_sparse_factor){.scope = stored->scope,
                                   .arity = stored->arity,
                                   .is_log = stored->is_log,
                                   .default_entry = stored->table[0],
                                   .n_tuples = stored->n_entries - 1,
                                   .tuples = model->structures[factor].tuples,
                                   .entries = stored->table + 1};
    return true;
}

size_t pgmb_tuple_entry(const pgmb_model *model, const pgmb_sparse_factor *sparse, size_t tuple)
{
    size_t entry = 0;
    for (uint32_t i = 0; i < sparse->arity; i++)
        entry = entry * model->cardinalities[sparse->scope[i]] + tuple_at(sparse, tuple)[i];
    return entry;
}

void pgmb_expand_sparse(const pgmb_model *model, const pgmb_sparse_factor *sparse, double *table)
{
    size_t n_entries = (size_t)pgmb_full_entries(model, sparse->scope, sparse->arity);
    for (size_t i = 0; i < n_entries; i++)
        table[i] = sparse->default_entry;
    for (size_t t = 0; t < sparse->n_tuples; t++)
        table[pgmb_tuple_entry(model, sparse, t)] = sparse->entries[t];
}
