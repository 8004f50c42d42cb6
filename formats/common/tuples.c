#include "formats/common/tuples.h"

#include "formats/common/tables.h"

#include <stdlib.h>

void pgmb_tuples_clear(pgmb_tuples *tuples)
{
    tuples->scope.count = 0;
    tuples->states.count = 0;
    tuples->entries.count = 0;
    tuples->at.count = 0;
}

void pgmb_tuples_free(pgmb_tuples *tuples)
{
    free(tuples->scope.items);
    free(tuples->states.items);
    free(tuples->entries.items);
    free((void *)tuples->at.items);
}

uint32_t *pgmb_tuples_next(pgmb_tuples *tuples)
{
    size_t count = tuples->entries.count + 1;
    /* Even a tuple of no states has an address. */
    if (!pgmb_array_reserve(&tuples->states, count * tuples->scope.count + 1) ||
        !pgmb_array_reserve(&tuples->entries, count) || !pgmb_array_reserve(&tuples->at, count))
        return NULL;
    return tuples->states.items + tuples->states.count;
}

void pgmb_tuples_add(pgmb_tuples *tuples, double entry, const char *at)
{
    tuples->states.count += tuples->scope.count;
    tuples->entries.items[tuples->entries.count++] = entry;
    tuples->at.items[tuples->at.count++] = at;
}

pgmb_sparse_factor pgmb_tuples_view(const pgmb_tuples *tuples)
{
    return (pgmb_sparse_factor){.scope = tuples->scope.items,
                                .arity = (uint32_t)tuples->scope.count,
                                .is_log = tuples->is_log,
                                .default_entry = tuples->default_entry,
                                .n_tuples = tuples->entries.count,
                                .tuples = tuples->states.items,
                                .entries = tuples->entries.items};
}

bool pgmb_is_best_dense(const pgmb_model *model, const uint32_t *scope, uint32_t arity,
                        size_t n_tuples)
{
    /* A table is simpler to work with, so it may be several times the size of the list. */
    const double small_table_entries = 64;
    const double entries_per_number = 8;
    double n_numbers = (double)n_tuples * (arity + 1);
    return pgmb_can_be_dense(model, scope, arity) &&
           pgmb_full_entries(model, scope, arity) <=
               small_table_entries + entries_per_number * n_numbers;
}

pgmb_status pgmb_tuples_expand(const pgmb_scanner *scanner, const pgmb_tuples *tuples,
                               const char *at, pgmb_model *model, pgmb_factor *factor)
{
    pgmb_sparse_factor sparse = pgmb_tuples_view(tuples);
    *factor = (pgmb_factor){.scope = sparse.scope, .arity = sparse.arity, .is_log = sparse.is_log};
    double *table = NULL;
    pgmb_status status =
        pgmb_model_table_size(model, sparse.scope, sparse.arity, &factor->n_entries, scanner->err);
    if (status == PGMB_OK)
        status = pgmb_new_expanded_table(scanner->source, model, factor->n_entries, &table,
                                         scanner->err);
    if (status != PGMB_OK)
        return pgmb_scan_locate(scanner, at, status);

    pgmb_expand_sparse(model, &sparse, table);
    factor->table = table;
    /* The last of equal tuples has won. */
    for (size_t t = 0; t < sparse.n_tuples; t++) {
        size_t entry = pgmb_tuple_entry(model, &sparse, t);
        if (table[entry] == sparse.entries[t])
            continue;
        size_t other = t;
        while (pgmb_tuple_entry(model, &sparse, other) != entry ||
               sparse.entries[other] == sparse.entries[t])
            other++;
        return pgmb_source_fail(scanner->source, tuples->at.items[other], scanner->err,
                                "this entry was listed before, with another value");
    }
    return PGMB_OK;
}

pgmb_status pgmb_tuples_add_factor(const pgmb_scanner *scanner, const pgmb_tuples *tuples,
                                   const char *at, pgmb_model *model)
{
    pgmb_sparse_factor sparse = pgmb_tuples_view(tuples);
    if (pgmb_is_best_dense(model, sparse.scope, sparse.arity, sparse.n_tuples)) {
        pgmb_factor factor;
        PGMB_TRY(pgmb_tuples_expand(scanner, tuples, at, model, &factor));
        return pgmb_scan_locate(scanner, at, pgmb_model_adopt_factor(model, &factor, scanner->err));
    }
    size_t culprit = SIZE_MAX;
    pgmb_status status = pgmb_model_add_tuples(model, &sparse, &culprit, scanner->err);
    return pgmb_scan_locate(scanner, culprit == SIZE_MAX ? at : tuples->at.items[culprit], status);
}
