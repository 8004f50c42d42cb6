#include "infer/reduce/structured.h"

#include "infer/reduce/decomposition.h"
#include "model/limits.h"
#include "model/structure.h"

#include <string.h>

enum {
    /* These answer for each entry of each factor, or show how the factors lie in cliques. */
    TASKS_ON_ENTRIES = PGMB_TASK_GRAD | PGMB_TASK_CLIQUES | PGMB_TASK_MAXCLIQUES,
    /* These sum over the auxiliary variables, as the chain of a noisy-max needs. */
    SUMMING_TASKS =
        PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_JOINT | PGMB_TASK_MMAP | PGMB_TASK_SAMPLE
};

/* A chain has more variables and factors to plan for, and bounds on it are weaker. So a table is
 * preferred while it is small, or not many times the size of the chain. */
static const double SMALL_TABLE_ENTRIES = 256;
static const double CHAIN_PENALTY = 4;
/* For a MAP, the chain of a noisy-max also costs a search. */
static const double SMALL_ENTRIES_BESIDE_SEARCH = 1 << 14;

static bool is_better_as_chain(const pgmb_model *model, uint32_t f, double small_noisy_entries)
{
    const pgmb_factor *factor = &model->factors[f];
    if (pgmb_kind_of(model, f) == PGMB_DENSE || factor->arity < 2)
        return false;
    double small =
        pgmb_is_noisy(pgmb_kind_of(model, f)) ? small_noisy_entries : SMALL_TABLE_ENTRIES;
    return !pgmb_can_be_dense(model, factor->scope, factor->arity) ||
           pgmb_full_entries(model, factor->scope, factor->arity) >
               PGMB_MAX(small, CHAIN_PENALTY * pgmb_chain_entries(model, f));
}

typedef struct growth {
    size_t n_links; /* this bounds both the new factors and the new variables */
    size_t n_chains;
    double n_entries;
} growth;

static growth measure_growth(const pgmb_model *model, double small_noisy_entries)
{
    growth added = {0};
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (is_better_as_chain(model, f, small_noisy_entries)) {
            added.n_chains++;
            added.n_links += factor->arity;
            added.n_entries += pgmb_chain_entries(model, f);
        } else if (pgmb_kind_of(model, f) != PGMB_DENSE && model->structures[f].owner == f) {
            added.n_entries += pgmb_full_entries(model, factor->scope, factor->arity);
        }
    }
    return added;
}

static pgmb_status check_growth(const pgmb_model *model, growth added, size_t memory_bytes,
                                pgmb_error *err)
{
    if (model->n_variables + added.n_links > PGMB_MAX_VARIABLES ||
        model->n_factors + added.n_links > PGMB_MAX_FACTORS)
        return pgmb_fail(err, PGMB_TOO_LARGE,
                         "the sparse and noisy-max factors together have %zu variables, too many "
                         "for the limit of %zu in a model",
                         added.n_links, PGMB_MAX_VARIABLES);
    return pgmb_check_room(added.n_entries, PGMB_MAX_STORED_ENTRIES, memory_bytes, err);
}

/* A copy with room for more, which is zeroed. */
static void *widened(pgmb_arena *arena, const void *items, size_t count, size_t n_more,
                     size_t item_size)
{
    char *copy = pgmb_arena_alloc(arena, count + n_more, item_size);
    if (copy && count > 0)
        memcpy(copy, items, count * item_size);
    if (copy)
        memset(copy + count * item_size, 0, n_more * item_size);
    return copy;
}

/* Gives the model new arrays, with room for all that it will get. Its factors are yet to be set. */
static bool make_room(pgmb_model *model, growth added, pgmb_arena *arena)
{
    size_t n_links = added.n_links;
    size_t n = model->n_variables;
    model->cardinalities = widened(arena, model->cardinalities, n, n_links, sizeof(uint32_t));
    model->factors = pgmb_arena_alloc(arena, model->n_factors + n_links, sizeof *model->factors);
    model->noisy_chains = pgmb_arena_alloc(arena, added.n_chains, sizeof *model->noisy_chains);
    model->structures = NULL;
    model->total.entries = 0;
    if (model->state_names) {
        model->state_names = (const char *const **)widened(arena, (const void *)model->state_names,
                                                           n, n_links, sizeof(char **));
        if (!model->state_names)
            return false;
    }
    if (model->variable_names) {
        model->variable_names = (const char **)widened(arena, (const void *)model->variable_names,
                                                       n, n_links, sizeof(char *));
        if (!model->variable_names)
            return false;
        for (size_t v = n; v < n + n_links; v++)
            model->variable_names[v] = "(auxiliary)";
    }
    return model->cardinalities && model->factors && model->noisy_chains;
}

/* The factors keep their indices, and the chains come after them. The place of a factor that has
 * become a chain goes to the last link of that chain. */
static pgmb_status lower_factor(const pgmb_model *source, uint32_t f, bool is_chain,
                                pgmb_model *lowered, pgmb_arena *arena, pgmb_error *err)
{
    pgmb_factor *factor = &lowered->factors[f];
    if (is_chain) {
        if (!pgmb_decompose(source, f, lowered, arena))
            return pgmb_fail_memory(err);
        *factor = lowered->factors[--lowered->n_factors];
        return PGMB_OK;
    }
    *factor = source->factors[f];
    if (pgmb_kind_of(source, f) != PGMB_DENSE) {
        const pgmb_factor *owner = &lowered->factors[source->structures[f].owner];
        if (owner == factor)
            PGMB_TRY(pgmb_expand_factor(source, f, arena, factor, err));
        factor->table = owner->table;
        factor->n_entries = owner->n_entries;
    }
    lowered->total.entries += factor->n_entries;
    return PGMB_OK;
}

static pgmb_status expand_or_decompose(pgmb_model *model, double small_noisy_entries,
                                       size_t memory_bytes, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_model source = *model;
    growth added = measure_growth(&source, small_noisy_entries);
    PGMB_TRY(check_growth(&source, added, memory_bytes, err));
    if (!make_room(model, added, arena))
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < source.n_factors; f++) {
        bool is_chain = is_better_as_chain(&source, f, small_noisy_entries);
        PGMB_TRY(lower_factor(&source, f, is_chain, model, arena, err));
    }
    return PGMB_OK;
}

static pgmb_status explain(pgmb_status status, const char *need, pgmb_error *err)
{
    return status == PGMB_TOO_LARGE ? pgmb_fail(err, status, "%s, but %s", need, err->message)
                                    : status;
}

pgmb_status pgmb_lower_structured(pgmb_model *model, const pgmb_request *request, pgmb_arena *arena,
                                  pgmb_error *err)
{
    size_t memory_bytes = request->memory_bytes;
    if (request->engine == PGMB_ENGINE_BRUTE)
        return explain(pgmb_expand_model(model, 0, memory_bytes, arena, err),
                       "brute force needs full tables", err);
    if (request->tasks & TASKS_ON_ENTRIES)
        return explain(pgmb_expand_model(model, 0, memory_bytes, arena, err),
                       "gradients and cliques need full tables", err);

    unsigned maximising = request->tasks & ~(unsigned)SUMMING_TASKS;
    double small_noisy_entries = SMALL_TABLE_ENTRIES;
    if (maximising) {
        small_noisy_entries = SMALL_ENTRIES_BESIDE_SEARCH;
        pgmb_status status = pgmb_expand_model(model, 1U << PGMB_SPARSE, memory_bytes, arena, err);
        /* A MAP can still be searched for. */
        if (status != PGMB_TOO_LARGE || maximising != PGMB_TASK_MAP)
            PGMB_TRY(explain(status, "max-marginals need the full table of a noisy-max", err));
    }
    return expand_or_decompose(model, small_noisy_entries, memory_bytes, arena, err);
}
