#include "formats/dimacs/clauses.h"

#include "base/compare.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Longer clauses are sparse factors. The hard ones share their tables, and so may be longer. */
    LONGEST_DENSE_HARD = 8,
    LONGEST_DENSE_SOFT = 3,
    LARGEST_HARD_TABLE = 1 << LONGEST_DENSE_HARD
};

pgmb_status pgmb_clauses_add_variables(pgmb_clauses *clauses, uint32_t count)
{
    while (clauses->model->n_variables < count)
        PGMB_TRY(pgmb_model_add_variable(clauses->model, NULL, 2, NULL, clauses->err));
    return PGMB_OK;
}

static void sort_literals(uint32_t *literals, size_t count)
{
    const size_t longest_by_insertion = 32;
    if (count > longest_by_insertion)
        qsort(literals, count, sizeof *literals, pgmb_compare_indices);
    for (size_t i = 1; i < count; i++) {
        uint32_t literal = literals[i];
        size_t at = i;
        for (; at > 0 && literals[at - 1] > literal; at--)
            literals[at] = literals[at - 1];
        literals[at] = literal;
    }
}

/* Turns sorted literals into a scope, in place, and the states that falsify them. Repeats go. False
 * if a variable has both signs, so that the clause always holds. */
static bool split_literals(pgmb_clauses *clauses)
{
    uint32_t *scope = clauses->literals.items;
    size_t arity = 0;
    for (size_t i = 0; i < clauses->literals.count; i++) {
        uint32_t variable = scope[i] / 2;
        uint32_t state = scope[i] % 2;
        if (arity == 0 || scope[arity - 1] != variable) {
            scope[arity] = variable;
            clauses->states.items[arity++] = state;
        } else if (clauses->states.items[arity - 1] != state) {
            return false;
        }
    }
    clauses->literals.count = arity;
    return true;
}

pgmb_status pgmb_clauses_start(pgmb_clauses *clauses)
{
    bool is_log = clauses->is_log;
    double *ones = NULL;
    PGMB_TRY(
        pgmb_model_new_table(clauses->model, 2 * (size_t)LARGEST_HARD_TABLE, &ones, clauses->err));
    for (size_t i = 0; i < 2 * (size_t)LARGEST_HARD_TABLE; i++)
        ones[i] = is_log ? 0 : 1;
    ones[LARGEST_HARD_TABLE] = is_log ? -INFINITY : 0;
    clauses->lone_zero = ones + LARGEST_HARD_TABLE;
    return PGMB_OK;
}

static pgmb_status add_dense_clause(pgmb_clauses *clauses, double log_penalty)
{
    pgmb_model *model = clauses->model;
    uint32_t arity = (uint32_t)clauses->literals.count;
    size_t falsified = 0;
    for (uint32_t i = 0; i < arity; i++)
        falsified = 2 * falsified + clauses->states.items[i];
    pgmb_factor factor = {
        .scope = pgmb_arena_copy(&model->arena, clauses->literals.items, arity, sizeof(uint32_t)),
        .table = clauses->lone_zero - falsified,
        .n_entries = (size_t)1 << arity,
        .arity = arity,
        .is_log = clauses->is_log};
    if (!factor.scope)
        return pgmb_fail_memory(clauses->err);
    if (log_penalty > -INFINITY) {
        double *table = NULL;
        PGMB_TRY(pgmb_model_new_table(model, factor.n_entries, &table, clauses->err));
        for (size_t i = 0; i < factor.n_entries; i++)
            table[i] = i == falsified ? log_penalty : 0;
        factor.table = table;
    }
    return pgmb_model_append_factor(model, factor, clauses->err);
}

pgmb_status pgmb_clauses_add(pgmb_clauses *clauses, double log_penalty)
{
    size_t count = clauses->literals.count;
    if (!pgmb_array_reserve(&clauses->states, count))
        return pgmb_fail_memory(clauses->err);
    sort_literals(clauses->literals.items, count);
    if (count > 0)
        PGMB_TRY(pgmb_clauses_add_variables(clauses, clauses->literals.items[count - 1] / 2 + 1));
    if (!split_literals(clauses))
        return PGMB_OK;
    if (clauses->literals.count <=
        (log_penalty > -INFINITY ? LONGEST_DENSE_SOFT : LONGEST_DENSE_HARD))
        return add_dense_clause(clauses, log_penalty);
    bool is_log = clauses->is_log;
    pgmb_sparse_factor sparse = {.scope = clauses->literals.items,
                                 .arity = (uint32_t)clauses->literals.count,
                                 .is_log = is_log,
                                 .default_entry = is_log ? 0 : 1,
                                 .n_tuples = 1,
                                 .tuples = clauses->states.items,
                                 .entries = &(double){is_log ? log_penalty : 0}};
    return pgmb_model_add_sparse_factor(clauses->model, &sparse, clauses->err);
}

void pgmb_clauses_free(pgmb_clauses *clauses)
{
    free(clauses->literals.items);
    free(clauses->states.items);
}
