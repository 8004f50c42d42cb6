/* Sequential Monte Carlo over the core of some mini-buckets.
 *
 * A particle's weight changes only at a split bucket, by how far the messages were from the truth.
 * When the weights have spread, the particles are drawn anew in proportion to them. The product of
 * the mean weights is an unbiased estimate of what the split buckets add to Z. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_POPULATION_H
#define PGMB_INFER_ENGINES_ESTIMATE_POPULATION_H

#include "infer/engines/estimate/proposal.h"

typedef struct pgmb_population {
    const pgmb_proposal *proposal;
    size_t size;   /* a multiple of PGMB_CHUNK */
    size_t n_kept; /* the first ones, which are all until it is completed */
    pgmb_random random;
    const pgmb_deadline *deadline;

    double power;    /* of the distribution that the particles follow */
    double log_mean; /* the estimate; -inf if every particle met a zero */
    double spread;   /* the sum of the weights' relative variances, at resampling and at the end */
    double ticks;    /* that it has taken */
    double *tallies; /* per state of the core, column by column; then per entry of the borders */

    pgmb_shuffles shuffles;
    uint16_t *states;
    uint16_t *spare; /* a column */
    double *log_weights;
    double *weights;
    double *scores;
    uint32_t *origins;      /* per particle: the one that it comes from */
    uint32_t *records;      /* of the origins, at each resampling */
    uint32_t *resampled_at; /* per resampling: the step before it */
    uint32_t n_resamplings;
} pgmb_population;

size_t pgmb_population_bytes(const pgmb_proposal *proposal, size_t size);

/* The caller then sets its random stream and its deadline, and zeroes its tallies. */
pgmb_population pgmb_population_in(void *room, const pgmb_proposal *proposal, size_t size);

/* The rest may run on any thread. Those that return false do so if the deadline passes first. */

/* Draws every column. */
bool pgmb_population_draw(pgmb_population *population);

/* The same by population annealing, which has no use for the messages. The particles start uniform,
 * and the power of the true distribution that they follow rises to 1. Each step changes their logs'
 * weights by a standard deviation of `stride`, resamples them, and sweeps. The estimate is then of
 * the whole of the core's total. */
bool pgmb_population_anneal(pgmb_population *population, double stride);

/* After that, if the estimate is not zero: keeps so many particles, in whole chunks, and gives each
 * its whole assignment. */
void pgmb_population_complete(pgmb_population *population, size_t n_kept);

/* Gibbs sampling: draws each variable of those again, given the others. */
bool pgmb_population_sweep(pgmb_population *population);

/* Adds their weights to the tallies, scaled to add up to `share` in each table. */
void pgmb_population_tally(pgmb_population *population, double share);

#endif
