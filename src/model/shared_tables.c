#include "model/shared_tables.h"

#include "base/random.h"
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

static bool is_same_table(const pgmb_factor *a, const pgmb_factor *b)
{
    return a->table == b->table && a->n_entries == b->n_entries && a->is_log == b->is_log &&
           a->is_conditional == b->is_conditional;
}

uint32_t *pgmb_table_owners(const pgmb_model *model)
{
    size_t n_slots = 2;
    while (n_slots < 2 * (size_t)model->n_factors)
        n_slots *= 2;
    /* A hash set of owners follows the result. */
    uint32_t *owners = malloc((model->n_factors + n_slots) * sizeof *owners);
    if (!owners)
        return NULL;
    uint32_t *slots = memset(owners + model->n_factors, 0xff, n_slots * sizeof *slots);

    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        size_t at = pgmb_mix((uintptr_t)factor->table) & (n_slots - 1);
        while (slots[at] != PGMB_NONE && !is_same_table(&model->factors[slots[at]], factor))
            at = (at + 1) & (n_slots - 1);
        if (slots[at] == PGMB_NONE)
            slots[at] = f;
        owners[f] = slots[at];
    }
    return owners;
}
