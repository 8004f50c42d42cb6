/* The one hash table. It maps 32-bit hashes to values, which are mostly positions in the caller's
 * own array. Several values may share a hash, so the caller compares the keys:
 *
 *     for (pgmb_hash_search search = pgmb_hash_table_search(&table, hash);
 * pgmb_hash_next(&search);) if (is_same(keys[search.value], key)) return search.value;
 *     pgmb_hash_table_add(&table, hash, position);
 *
 * The low bits of a hash pick its slot, so they must be well mixed. Nothing is ever removed. */
#ifndef PGMB_BASE_HASH_TABLE_H
#define PGMB_BASE_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pgmb_hash_slot {
    uint32_t hash;
    uint32_t value_plus_one; /* 0 in an empty slot */
} pgmb_hash_slot;

/* A zeroed one is empty, and must be given slots before any search. */
typedef struct pgmb_hash_table {
    pgmb_hash_slot *slots;
    size_t n_slots;
    size_t count;
} pgmb_hash_table;

/* A hash that differs for every key, so that keys need no comparing. Each step can be undone. */
static inline uint32_t pgmb_mix_32(uint32_t key)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    key *= golden_ratio;
    key = (key ^ key >> 16) * golden_ratio;
    return key ^ key >> 16;
}

/* Makes room on the heap for `more` values; free the slots at the end. False if memory runs out. */
bool pgmb_hash_table_reserve(pgmb_hash_table *table, size_t more);

/* For other memory than the heap: how many slots `count` values need, and moving the table to that
 * many zeroed ones. */
size_t pgmb_hash_slots_for(size_t count);
void pgmb_hash_table_move(pgmb_hash_table *table, pgmb_hash_slot *slots, size_t n_slots);

static inline bool pgmb_hash_table_has_room(const pgmb_hash_table *table, size_t more)
{
    return 2 * (table->count + more) < table->n_slots;
}

/* The table has room, and the value is below UINT32_MAX. */
static inline void pgmb_hash_table_add(pgmb_hash_table *table, uint32_t hash, uint32_t value)
{
    size_t mask = table->n_slots - 1, at = hash & mask;
    while (table->slots[at].value_plus_one)
        at = (at + 1) & mask;
    table->slots[at] = (pgmb_hash_slot){hash, value + 1};
    table->count++;
}

typedef struct pgmb_hash_search {
    const pgmb_hash_table *table;
    uint32_t hash;
    size_t next;
    uint32_t value;
} pgmb_hash_search;

static inline pgmb_hash_search pgmb_hash_table_search(const pgmb_hash_table *table, uint32_t hash)
{
    return (pgmb_hash_search){table, hash, .next = hash};
}

/* Sets `value` to the next that has the hash. False when there are no more. */
static inline bool pgmb_hash_next(pgmb_hash_search *search)
{
    for (;;) {
        pgmb_hash_slot slot = search->table->slots[search->next++ & (search->table->n_slots - 1)];
        search->value = slot.value_plus_one - 1;
        if (!slot.value_plus_one || slot.hash == search->hash)
            return slot.value_plus_one;
    }
}

#endif
