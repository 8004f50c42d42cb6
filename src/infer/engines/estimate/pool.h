/* What independent replicates of equal effort say together, and how far they disagree. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_POOL_H
#define PGMB_INFER_ENGINES_ESTIMATE_POOL_H

#include "infer/bounds/graph.h"

/* Welford's running mean, and sum of squared deviations from it. */
typedef struct pgmb_moments {
    double mean;
    double squares;
} pgmb_moments;

/* The count includes this value. */
static inline void pgmb_moments_add(pgmb_moments *moments, double value, size_t count)
{
    double deviation = value - moments->mean;
    moments->mean += deviation / (double)count;
    moments->squares += deviation * (value - moments->mean);
}

typedef struct pgmb_pool {
    const pgmb_log_graph *graph;
    size_t n_replicates;
    size_t n_alive;   /* the replicates whose estimate of Z is not zero; only those have the rest */
    double log_total; /* of those estimates */
    pgmb_moments log_z;
    pgmb_moments *marginals; /* per state; NULL if they are not wanted */
    double n_particles;
    double spread; /* the least that a replicate's weights had: see pgmb_population */
    double ticks;
} pgmb_pool;

pgmb_pool pgmb_pool_of(pgmb_job *job, const pgmb_log_graph *graph, bool wants_marginals);

/* `marginals` is read only if they are wanted and the estimate is not zero. */
void pgmb_pool_add(pgmb_pool *pool, double log_z, const double *marginals);

/* For choosing between methods: what a replicate's log Z nearly always exceeds. A poor method's is
 * low, whether it scatters or misses a mode. */
double pgmb_pool_merit(const pgmb_pool *pool);

/* The rest need a replicate that is alive. The standard errors are NAN without two. */

/* The log of the mean estimate. */
double pgmb_pool_log_z(const pgmb_pool *pool);
/* The same, moved towards another estimate as far as the difference could be noise. */
double pgmb_pool_blend_log_z(const pgmb_pool *pool, double other);
double pgmb_pool_log_z_error(const pgmb_pool *pool);

/* Whether the replicates disagree so much that the standard errors are likely too small. */
bool pgmb_pool_is_erratic(const pgmb_pool *pool);

/* The mean over the variables of the Hellinger distance from the sampled marginals. */
double pgmb_pool_distance(const pgmb_pool *pool, const double *marginals);

/* Their chi-squared divergence from these, summed over the variables. It is huge if these all but
 * rule out something that the sample has. */
double pgmb_pool_surprise(const pgmb_pool *pool, const double *marginals);

/* Writes the sampled marginals, moved towards others as far as the difference could be noise.
 * Returns the mean over the variables of the largest standard error of a sampled probability. */
double pgmb_pool_blend(const pgmb_pool *pool, const double *others, double *blended);

#endif
