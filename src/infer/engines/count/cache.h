/* The counts of finished components, in a block of fixed size.
 *
 * For marginals, an entry also records how its count came about, as *terms*: a share of the count,
 * and the *items* that hold in that share. An item is a true literal, a free atom, or another
 * entry. The entries then form a circuit, down which probability flows to the literals. */
#ifndef PGMB_INFER_ENGINES_COUNT_CACHE_H
#define PGMB_INFER_ENGINES_COUNT_CACHE_H

#include "base/hash_table.h"
#include "infer/engines/count/split.h"

typedef struct pgmb_term {
    double share;
    pgmb_indices items;
} pgmb_term;

typedef struct pgmb_cache {
    const pgmb_formula *formula;
    bool keeps_terms;
    uint64_t ticks;
    uint64_t *words; /* entries are named by their places here */
    uint32_t n_words;
    uint32_t most_words;
    uint32_t newest;
    pgmb_hash_table index;
    pgmb_hash_slot *slot_room; /* an index of n slots starts n slots into it */
    size_t most_slots;
} pgmb_cache;

static inline uint32_t pgmb_free_atom_item(const pgmb_cache *cache, uint32_t atom)
{
    return 2 * cache->formula->n_atoms + atom;
}

static inline uint32_t pgmb_entry_item(const pgmb_cache *cache, uint32_t entry)
{
    return 3 * cache->formula->n_atoms + entry;
}

/* An empty cache, which borrows the block. */
pgmb_cache pgmb_cache_of(const pgmb_formula *formula, bool keeps_terms, void *block, size_t bytes);

void pgmb_cache_clear(pgmb_cache *cache);

/* Returns the entry, and sets the count; or returns 0. */
uint32_t pgmb_cache_find(const pgmb_cache *cache, pgmb_key key, pgmb_wide *count);

/* Whether there is room for an entry with so many terms, and items in all. */
bool pgmb_cache_has_room(const pgmb_cache *cache, size_t n_terms, size_t n_items);

/* There must be room. An entry with a key of zeros is only for the circuit. */
uint32_t pgmb_cache_add(pgmb_cache *cache, pgmb_key key, pgmb_wide count, const pgmb_term *terms,
                        size_t n_terms);

/* Given that the items hold, writes the probability of each literal: zero for both of an atom that
 * they do not speak of. `masses` has room for three numbers per atom. */
void pgmb_cache_flow(pgmb_cache *cache, pgmb_indices items, double *masses);

#endif
