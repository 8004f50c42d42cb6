#include "infer/plan/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    N_SLOTS = 512,
    MOST_BYTES = 8 << 20
};

typedef struct slot {
    pgmb_plan_key key;
    pgmb_plan plan; /* no steps in an empty slot */
} slot;

typedef struct guess {
    pgmb_plan_key key;
    double cost;
} guess;

/* A ring, in which the newest plan replaces the oldest. */
struct pgmb_plan_cache {
    pthread_mutex_t lock;
    size_t bytes;
    size_t next;
    slot slots[N_SLOTS];
    guess guesses[N_SLOTS]; /* each key has one place */
};

static size_t tree_bytes(pgmb_tree tree)
{
    return (tree.n_leaves - 1) * sizeof *tree.steps;
}

pgmb_plan_cache *pgmb_plan_cache_new(void)
{
    pgmb_plan_cache *cache = calloc(1, sizeof *cache);
    if (cache)
        pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void pgmb_plan_cache_free(pgmb_plan_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < N_SLOTS; i++)
        free(cache->slots[i].plan.tree.steps);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

pgmb_plan_key pgmb_plan_key_of(pgmb_job *job, const pgmb_model *model, double runs)
{
    uint64_t settings[] = {model->n_variables, (uint64_t)(runs * PGMB_CASE_BLOCK),
                           job->request->seed};
    size_t count = model->n_variables;
    for (uint32_t f = 0; f < model->n_factors; f++)
        count += 1 + model->factors[f].arity;

    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *shape = PGMB_SCRATCH(job, uint32_t, count);
    uint32_t *next = shape;
    for (uint32_t v = 0; v < model->n_variables; v++)
        *next++ = model->cardinalities[v];
    for (uint32_t f = 0; f < model->n_factors; f++) {
        *next++ = model->factors[f].arity;
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            *next++ = model->factors[f].scope[i];
    }
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(shape, count * sizeof *shape, XXH3_64bits(settings, sizeof settings));
    pgmb_job_rewind(job, mark);
    return (pgmb_plan_key){hash.low64, hash.high64};
}

static void copy_plan(const pgmb_plan *from, pgmb_step *steps, pgmb_plan *to)
{
    *to = *from;
    to->tree.steps = memcpy(steps, from->tree.steps, tree_bytes(from->tree));
}

bool pgmb_plan_cache_find(pgmb_plan_cache *cache, pgmb_plan_key key, pgmb_plan *plan)
{
    bool found = false;
    pthread_mutex_lock(&cache->lock);
    for (size_t age = 1; age <= N_SLOTS && !found; age++) {
        const slot *s = &cache->slots[(cache->next + N_SLOTS - age) % N_SLOTS];
        if (!s->plan.tree.steps)
            break;
        found = s->key.low == key.low && s->key.high == key.high;
        if (found)
            copy_plan(&s->plan, plan->tree.steps, plan);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static void evict(pgmb_plan_cache *cache, slot *s)
{
    if (s->plan.tree.steps)
        cache->bytes -= tree_bytes(s->plan.tree);
    free(s->plan.tree.steps);
    s->plan.tree.steps = NULL;
}

void pgmb_plan_cache_add(pgmb_plan_cache *cache, pgmb_plan_key key, const pgmb_plan *plan)
{
    size_t bytes = tree_bytes(plan->tree);
    pgmb_step *steps = bytes <= MOST_BYTES ? malloc(bytes) : NULL;
    if (!steps)
        return;
    pthread_mutex_lock(&cache->lock);
    slot *s = &cache->slots[cache->next];
    evict(cache, s);
    for (size_t i = cache->next; cache->bytes + bytes > MOST_BYTES; i++)
        evict(cache, &cache->slots[i % N_SLOTS]);
    s->key = key;
    copy_plan(plan, steps, &s->plan);
    cache->bytes += bytes;
    cache->next = (cache->next + 1) % N_SLOTS;
    pthread_mutex_unlock(&cache->lock);
}

bool pgmb_plan_cache_find_guess(pgmb_plan_cache *cache, pgmb_plan_key key, double *cost)
{
    pthread_mutex_lock(&cache->lock);
    guess known = cache->guesses[key.low % N_SLOTS];
    pthread_mutex_unlock(&cache->lock);
    *cost = known.cost;
    return known.key.low == key.low && known.key.high == key.high;
}

void pgmb_plan_cache_add_guess(pgmb_plan_cache *cache, pgmb_plan_key key, double cost)
{
    pthread_mutex_lock(&cache->lock);
    cache->guesses[key.low % N_SLOTS] = (guess){key, cost};
    pthread_mutex_unlock(&cache->lock);
}
