/* Remembering plans, so that the tasks, cases and models of one shape search once. */
#ifndef PGMB_INFER_PLAN_CACHE_H
#define PGMB_INFER_PLAN_CACHE_H

#include "infer/plan/plan.h"

/* A hash of all that a plan depends on. */
typedef struct pgmb_plan_key {
    uint64_t low, high;
} pgmb_plan_key;

pgmb_plan_key pgmb_plan_key_of(pgmb_job *job, const pgmb_model *model, double runs);

/* Fills a plan whose tree already has room for its steps. */
bool pgmb_plan_cache_find(pgmb_plan_cache *cache, pgmb_plan_key key, pgmb_plan *plan);

/* Keeps a copy, if there is room. */
void pgmb_plan_cache_add(pgmb_plan_cache *cache, pgmb_plan_key key, const pgmb_plan *plan);

/* The same for guesses of cost. */
bool pgmb_plan_cache_find_guess(pgmb_plan_cache *cache, pgmb_plan_key key, double *cost);
void pgmb_plan_cache_add_guess(pgmb_plan_cache *cache, pgmb_plan_key key, double cost);

#endif
