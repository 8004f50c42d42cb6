#include "base/hash_table.h"

#include <stdlib.h>

enum {
    FEWEST_SLOTS = 16
};

/* A power of two, of which less than half are filled. */
size_t pgmb_hash_slots_for(size_t count)
{
    size_t n_slots = FEWEST_SLOTS;
    while (n_slots <= 2 * count)
        n_slots *= 2;
    return n_slots;
}

void pgmb_hash_table_move(pgmb_hash_table *table, pgmb_hash_slot *slots, size_t n_slots)
{
    pgmb_hash_table old = *table;
    *table = (pgmb_hash_table){slots, n_slots, 0};
    for (size_t i = 0; i < old.n_slots; i++)
        if (old.slots[i].value_plus_one)
            pgmb_hash_table_add(table, old.slots[i].hash, old.slots[i].value_plus_one - 1);
}

bool pgmb_hash_table_reserve(pgmb_hash_table *table, size_t more)
{
    if (pgmb_hash_table_has_room(table, more))
        return true;
    size_t n_slots = pgmb_hash_slots_for(table->count + more);
    pgmb_hash_slot *old = table->slots, *slots = calloc(n_slots, sizeof *slots);
    if (!slots)
        return false;
    pgmb_hash_table_move(table, slots, n_slots);
    free(old);
    return true;
}
