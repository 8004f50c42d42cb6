/* Estimating Z and marginals by sampling from mini-buckets, in independent replicates.
 *
 * A replicate is one or more populations. Its tallies on the borders go down through the buckets
 * outside the core, which is exact and adds no noise. Replicates run side by side, but are pooled
 * in their own order, so a counted allowance gives one answer on any number of threads. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_MONTE_CARLO_H
#define PGMB_INFER_ENGINES_ESTIMATE_MONTE_CARLO_H

#include "base/random.h"
#include "infer/bounds/buckets.h"
#include "infer/core/allowance.h"
#include "infer/engines/estimate/pool.h"

typedef struct pgmb_monte_carlo pgmb_monte_carlo;

/* Lays out planned mini-buckets for sums, and beside them the particles for runs of up to so many
 * ticks. NULL if no bucket is split, or the particles do not fit; it lays them out even so. */
pgmb_monte_carlo *pgmb_monte_carlo_new(pgmb_job *job, const pgmb_buckets *buckets, double ticks);

/* The mini-buckets beyond the first of each bucket. */
size_t pgmb_monte_carlo_splits(const pgmb_monte_carlo *sampler);

/* Called after each replicate, with the pool that it has joined. */
typedef void pgmb_pool_watcher(void *context, const pgmb_pool *pool);

/* Fills an empty pool from the messages of the last forward pass, until the allowance is spent. The
 * watcher may be NULL. */
void pgmb_monte_carlo_run(pgmb_job *job, pgmb_monte_carlo *sampler, pgmb_random *random,
                          pgmb_allowance *allowance, pgmb_pool *pool, pgmb_pool_watcher *watcher,
                          void *context);

#endif
