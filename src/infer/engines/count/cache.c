#include "infer/engines/count/cache.h"

enum {
    FIRST_SLOTS = 1024,
    TICKS_PER_ENTRY = 10
};

typedef struct entry {
    pgmb_key key;
    pgmb_wide count;
} entry;

/* It follows an entry, if terms are kept; and they follow it. */
typedef struct junction {
    double flow; /* zero, but during pgmb_cache_flow */
    uint32_t previous;
    uint32_t n_terms;
} junction;

typedef struct stored_term {
    double share;
    uint32_t n_items;
    uint32_t items[];
} stored_term;

static entry *entry_at(const pgmb_cache *c, uint32_t name)
{
    return (entry *)(c->words + name);
}

static junction *junction_of(const pgmb_cache *c, uint32_t name)
{
    return (junction *)(entry_at(c, name) + 1);
}

static stored_term *after(stored_term *term)
{
    size_t bytes = offsetof(stored_term, items) + term->n_items * sizeof *term->items;
    return (stored_term *)((char *)term + pgmb_round_up(bytes, sizeof(uint64_t)));
}

static void move_index(pgmb_cache *c, size_t n_slots)
{
    pgmb_hash_slot *slots = memset(c->slot_room + n_slots, 0, n_slots * sizeof *slots);
    pgmb_hash_table_move(&c->index, slots, n_slots);
}

void pgmb_cache_clear(pgmb_cache *c)
{
    c->n_words = 1;
    c->newest = 0;
    c->index = (pgmb_hash_table){0};
    move_index(c, PGMB_MIN(FIRST_SLOTS, c->most_slots));
}

/* The slots get up to half of the block, or a quarter where entries are long. Each size of table
 * has a place of its own there, so that one can be copied to the next. */
pgmb_cache pgmb_cache_of(const pgmb_formula *formula, bool keeps_terms, void *block, size_t bytes)
{
    pgmb_cache c = {formula, keeps_terms, .slot_room = block, .most_slots = 1};
    size_t n_words = PGMB_MIN(bytes / sizeof(uint64_t), INT32_MAX);
    while (4 * c.most_slots <= n_words / (keeps_terms ? 4 : 2))
        c.most_slots *= 2;
    c.words = (uint64_t *)(c.slot_room + 2 * c.most_slots);
    c.most_words = (uint32_t)(n_words - 2 * c.most_slots);
    pgmb_cache_clear(&c);
    return c;
}

uint32_t pgmb_cache_find(const pgmb_cache *c, pgmb_key key, pgmb_wide *count)
{
    pgmb_hash_search search = pgmb_hash_table_search(&c->index, (uint32_t)key.half[0]);
    while (pgmb_hash_next(&search)) {
        const entry *e = entry_at(c, search.value);
        if (e->key.half[0] == key.half[0] && e->key.half[1] == key.half[1]) {
            *count = e->count;
            return search.value;
        }
    }
    return 0;
}

bool pgmb_cache_has_room(const pgmb_cache *c, size_t n_terms, size_t n_items)
{
    size_t bytes = sizeof(entry);
    if (c->keeps_terms)
        bytes += sizeof(junction) + n_terms * sizeof(stored_term) + n_items * sizeof(uint32_t);
    return c->n_words + pgmb_divide_up(bytes, sizeof(uint64_t)) <= c->most_words &&
           (c->index.n_slots < c->most_slots || pgmb_hash_table_has_room(&c->index, 1));
}

/* Returns their end. */
static void *write_terms(pgmb_cache *c, uint32_t name, const pgmb_term *terms, size_t n_terms)
{
    *junction_of(c, name) = (junction){0, c->newest, (uint32_t)n_terms};
    stored_term *stored = (stored_term *)(junction_of(c, name) + 1);
    for (size_t i = 0; i < n_terms; i++, stored = after(stored)) {
        stored->share = terms[i].share;
        stored->n_items = (uint32_t)terms[i].items.count;
        for (uint32_t j = 0; j < stored->n_items; j++)
            stored->items[j] = terms[i].items.values[j];
    }
    return stored;
}

uint32_t pgmb_cache_add(pgmb_cache *c, pgmb_key key, pgmb_wide count, const pgmb_term *terms,
                        size_t n_terms)
{
    uint32_t name = c->n_words;
    *entry_at(c, name) = (entry){key, count};
    void *end = c->keeps_terms ? write_terms(c, name, terms, n_terms) : entry_at(c, name) + 1;
    c->n_words = (uint32_t)((uint64_t *)end - c->words);
    c->newest = name;
    if (key.half[0] == 0 && key.half[1] == 0)
        return name;
    if (!pgmb_hash_table_has_room(&c->index, 1))
        move_index(c, 2 * c->index.n_slots);
    pgmb_hash_table_add(&c->index, (uint32_t)key.half[0], name);
    return name;
}

static void pour(pgmb_cache *c, pgmb_indices items, double flow, double *masses)
{
    uint32_t first_entry = pgmb_entry_item(c, 0);
    for (size_t i = 0; i < items.count; i++) {
        if (items.values[i] < first_entry)
            masses[items.values[i]] += flow;
        else
            junction_of(c, items.values[i] - first_entry)->flow += flow;
    }
    c->ticks += items.count;
}

static void share_free_atoms(const pgmb_cache *c, double *masses)
{
    const pgmb_wide *weights = c->formula->weights;
    for (pgmb_literal literal = 0; literal < 2 * c->formula->n_atoms; literal++) {
        double mass = masses[pgmb_free_atom_item(c, pgmb_atom(literal))];
        pgmb_wide both = pgmb_wide_add(weights[literal], weights[pgmb_not(literal)]);
        masses[literal] += mass * pgmb_wide_ratio(weights[literal], both);
    }
}

/* An entry is newer than its items, so it has all of its flow by the time that it is reached. */
void pgmb_cache_flow(pgmb_cache *c, pgmb_indices items, double *masses)
{
    memset(masses, 0, pgmb_entry_item(c, 0) * sizeof *masses);
    pour(c, items, 1, masses);
    for (uint32_t name = c->newest; name; name = junction_of(c, name)->previous) {
        junction *j = junction_of(c, name);
        stored_term *term = (stored_term *)(j + 1);
        for (uint32_t i = 0; i < j->n_terms && j->flow > 0; i++, term = after(term))
            pour(c, (pgmb_indices){term->items, term->n_items}, j->flow * term->share, masses);
        j->flow = 0;
        c->ticks += TICKS_PER_ENTRY;
    }
    share_free_atoms(c, masses);
    c->ticks += (uint64_t)TICKS_PER_ENTRY * c->formula->n_atoms;
}
