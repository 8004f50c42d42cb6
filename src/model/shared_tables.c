#include "model/shared_tables.h"

#include "base/hash_table.h"
#include "base/random.h"
#include "model/model.h"

#include <stdlib.h>

static bool is_same_table(const pgmb_factor *a, const pgmb_factor *b)
{
    return a->table == b->table && a->n_entries == b->n_entries && a->is_log == b->is_log &&
           a->is_conditional == b->is_conditional;
}

static uint32_t find_or_add(pgmb_hash_table *seen, const pgmb_factor *factors, uint32_t f)
{
    uint32_t hash = (uint32_t)pgmb_mix((uintptr_t)factors[f].table);
    for (pgmb_hash_search search = pgmb_hash_table_search(seen, hash); pgmb_hash_next(&search);)
        if (is_same_table(&factors[search.value], &factors[f]))
            return search.value;
    pgmb_hash_table_add(seen, hash, f);
    return f;
}

uint32_t *pgmb_table_owners(const pgmb_model *model)
{
    pgmb_hash_table seen = {0};
    if (!pgmb_hash_table_reserve(&seen, model->n_factors))
        return NULL;
    uint32_t *owners = malloc(((size_t)model->n_factors + 1) * sizeof *owners);
    for (uint32_t f = 0; owners && f < model->n_factors; f++)
        owners[f] = find_or_add(&seen, model->factors, f);
    free(seen.slots);
    return owners;
}
