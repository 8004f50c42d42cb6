/* Estimating Z and marginals by sampling from mini-buckets, in independent replicates.
 *
 * A replicate is one or more populations. Its tallies on the borders go down through the buckets
 * outside the core, which is exact and adds no noise. Replicates run side by side, but are pooled
 * in their own order, so a counted allowance gives one answer on any number of threads. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_MONTE_CARLO_H
#define PGMB_INFER_ENGINES_ESTIMATE_MONTE_CARLO_H

#include "infer/bounds/buckets.h"
#include "infer/core/allowance.h"
#include "infer/engines/estimate/pool.h"

typedef struct pgmb_monte_carlo pgmb_monte_carlo;

/* Lays out planned mini-buckets for sums, and beside them the particles for runs of up to so many
 * ticks. NULL if no bucket is split, or the particles do not fit; it lays them out even so. */
pgmb_monte_carlo *pgmb_monte_carlo_new(pgmb_job *job, const pgmb_buckets *buckets, double ticks);

typedef enum pgmb_method {
    PGMB_SEQUENTIAL, /* guided by the messages of the last forward pass */
    PGMB_ANNEALING   /* which is better where those mislead, as on spin glasses */
} pgmb_method;

/* Replicates that are all made in one way, and what they have found. */
typedef struct pgmb_series {
    pgmb_method method;
    size_t size;          /* of a population */
    size_t n_populations; /* of a replicate */
    double stride;        /* of annealing */
    uint64_t seed;
    pgmb_pool pool;

    /* For the caller to set. */
    size_t most_replicates;
    void (*watcher)(void *context, const pgmb_pool *pool); /* called after each; may be NULL */
    void *context;
} pgmb_series;

/* A series of which about a dozen replicates take so many ticks. */
pgmb_series pgmb_series_of(pgmb_job *job, const pgmb_monte_carlo *sampler, pgmb_method method,
                           double ticks, bool wants_marginals, uint64_t seed);

/* Adds replicates until there are the most, or the allowance is spent. */
void pgmb_monte_carlo_run(pgmb_job *job, pgmb_monte_carlo *sampler, pgmb_series *series,
                          pgmb_allowance *allowance);

#endif
