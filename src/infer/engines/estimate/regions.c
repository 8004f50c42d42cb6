#include "infer/engines/estimate/regions.h"

#include "base/sum.h"
#include "infer/bounds/minibucket.h"
#include "infer/bounds/passes.h"
#include "infer/core/attempt.h"

#include <string.h>

/* A belief starts no lower than this, and one mini-bucket's counts as no lower than that. */
#define LEAST_FIRST_LOG (-30.0)
#define LEAST_MATCHED_LOG (-3e3)
/* The share of its way that a belief moves in a pass. */
#define STEP 0.7
/* The beliefs have settled when a pass moves none by more than this, as a probability. */
#define TOLERANCE 1e-5

enum {
    BUCKETS_PER_POLL = 64,
    MOST_PASSES = 30
};

/* Copies the weight and the shift of every split mini-bucket to `saved`, or back. Returns how many
 * values that is; with NULL it only counts. */
static size_t copy_tuning(const pgmb_buckets *buckets, double *saved, bool is_restoring)
{
    size_t count = 0;
    for (uint32_t v = 0; v < buckets->graph->model.n_variables; v++) {
        pgmb_bucket bucket = buckets->of_variable[v];
        uint32_t cardinality = buckets->graph->model.cardinalities[v];
        for (size_t i = 0; bucket.n_parts > 1 && i < bucket.n_parts; i++) {
            pgmb_minibucket *part = &bucket.parts[i];
            if (saved && is_restoring) {
                part->weight = saved[count];
                memcpy(part->shift, saved + count + 1, cardinality * sizeof *saved);
            } else if (saved) {
                saved[count] = part->weight;
                memcpy(saved + count + 1, part->shift, cardinality * sizeof *saved);
            }
            count += 1 + cardinality;
        }
    }
    return count;
}

/* Changes the weights, and the shifts with them so that each variable's belief stays as it is. */
static void reweigh(pgmb_regions *regions, double independence)
{
    const pgmb_log_graph *graph = regions->buckets->graph;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        pgmb_bucket bucket = regions->buckets->of_variable[v];
        if (bucket.n_parts == 1)
            continue;
        const double *belief = regions->beliefs + graph->state_offsets[v];
        double weight = independence + (1 - independence) / (double)bucket.n_parts;
        for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
            for (uint32_t state = 0; state < graph->model.cardinalities[v]; state++)
                part->shift[state] += (weight - part->weight) * belief[state];
            part->weight = weight;
        }
    }
}

pgmb_regions pgmb_regions_of(pgmb_job *job, const pgmb_buckets *buckets, const double *marginals,
                             double independence)
{
    size_t n_states = buckets->graph->n_states;
    pgmb_regions regions = {buckets, PGMB_SCRATCH(job, double, n_states),
                            PGMB_SCRATCH(job, double, copy_tuning(buckets, NULL, false))};
    copy_tuning(buckets, regions.saved, false);
    for (size_t i = 0; i < n_states; i++)
        regions.beliefs[i] = fmax(log(marginals[i]), LEAST_FIRST_LOG);
    reweigh(&regions, independence);
    return regions;
}

static double weight_left_over(pgmb_bucket bucket)
{
    return 1 - (double)bucket.n_parts * bucket.parts->weight;
}

/* Moves every belief about the variable towards their weighted geometric mean, and returns how far.
 * A state that one mini-bucket proves impossible becomes so in all. */
static double match_beliefs(pgmb_job *job, const pgmb_log_graph *graph, pgmb_bucket bucket,
                            double *belief)
{
    uint32_t cardinality = graph->model.cardinalities[bucket.parts->variable];
    pgmb_minibucket *end = bucket.parts + bucket.n_parts;
    double *own = PGMB_SCRATCH(job, double, cardinality);
    double *mean = PGMB_SCRATCH(job, double, cardinality);
    for (uint32_t state = 0; state < cardinality; state++)
        mean[state] = weight_left_over(bucket) * belief[state];
    for (pgmb_minibucket *part = bucket.parts; part < end; part++) {
        pgmb_minibucket_believe(job, graph, part, own);
        pgmb_remove_peak(own, cardinality);
        for (uint32_t state = 0; state < cardinality; state++) {
            double matched = fmax(own[state], LEAST_MATCHED_LOG);
            mean[state] += own[state] == -INFINITY ? -INFINITY : matched;
            part->shift[state] -= STEP * matched;
        }
    }
    if (pgmb_remove_peak(mean, cardinality) == -INFINITY)
        pgmb_fail_impossible(job);
    double change = 0;
    for (uint32_t state = 0; state < cardinality; state++) {
        for (pgmb_minibucket *part = bucket.parts; part < end; part++)
            part->shift[state] += STEP * part->weight * mean[state];
        if (mean[state] == -INFINITY)
            continue;
        double moved = belief[state] + STEP * (mean[state] - belief[state]);
        change = fmax(change, fabs(exp(moved) - exp(belief[state])));
        belief[state] = moved;
    }
    for (pgmb_minibucket *part = bucket.parts; part < end; part++)
        pgmb_remove_peak(part->shift, cardinality);
    return change;
}

/* Returns the most that a belief moved; with NULL `beliefs` it matches none. */
static double pass_forwards(pgmb_job *job, const pgmb_buckets *buckets, double *beliefs)
{
    const pgmb_log_graph *graph = buckets->graph;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double change = 0;
    for (uint32_t step = 0; step < graph->model.n_variables; step++) {
        pgmb_job_poll_every(job, step, BUCKETS_PER_POLL);
        uint32_t variable = buckets->order[step];
        pgmb_bucket bucket = buckets->of_variable[variable];
        if (beliefs && bucket.n_parts > 1) {
            double *belief = beliefs + graph->state_offsets[variable];
            change = fmax(change, match_beliefs(job, graph, bucket, belief));
            pgmb_job_rewind(job, mark);
        }
        for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
            pgmb_minibucket_eliminate(job, graph, part);
            if (part->taken == -INFINITY)
                pgmb_fail_impossible(job);
        }
    }
    return change;
}

void pgmb_regions_propagate(pgmb_job *job, const pgmb_regions *regions, pgmb_allowance *allowance,
                            double *marginals)
{
    bool goes_on = true;
    for (int pass = 0; pass < MOST_PASSES && goes_on; pass++) {
        double change = pass_forwards(job, regions->buckets, regions->beliefs);
        pgmb_pass_backwards(job, regions->buckets, NULL, marginals);
        goes_on = pgmb_allowance_spend(job, allowance, pgmb_pass_ticks(regions->buckets)) &&
                  change > TOLERANCE;
    }
}

void pgmb_regions_undo(pgmb_job *job, const pgmb_regions *regions)
{
    copy_tuning(regions->buckets, regions->saved, true);
    pass_forwards(job, regions->buckets, NULL);
}
