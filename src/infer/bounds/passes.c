#include "infer/bounds/passes.h"

#include "base/array.h"
#include "base/sum.h"
#include "infer/bounds/minibucket.h"
#include "infer/core/attempt.h"

#include <string.h>

/* Matching treats less likely states as this unlikely, so that shifts keep their digits. */
#define LEAST_MATCHED_LOG (-1e4)
/* The step of the weights' exponentiated gradient descent, and how near to 0 it may take one. */
#define WEIGHT_STEP 1.5
#define LEAST_WEIGHT 1e-3
/* Tightening stops when a pass changes the bound by less than this share of its fall so far. */
#define LEAST_GAIN 1e-3
/* What a pass each way costs, for each entry and for each table. */
#define ENTRY_TICKS 4.5
#define TABLE_TICKS 300.0

enum {
    BUCKETS_PER_POLL = 64,
    MOST_PASSES = 50
};

static size_t entry_bytes(bool maximise)
{
    return maximise ? sizeof(double) : PGMB_SUM_ENTRY_BYTES;
}

void *pgmb_lay_out_buckets(pgmb_job *job, const pgmb_buckets *buckets, bool maximise,
                           size_t spare_bytes)
{
    const pgmb_log_graph *graph = buckets->graph;
    size_t bytes = PGMB_MAX((size_t)buckets->n_entries, 1) * entry_bytes(maximise);
    bytes = pgmb_round_up(bytes, PGMB_LINE_BYTES);
    job->effort.ibound = PGMB_MAX(job->effort.ibound, buckets->ibound);
    job->effort.work = fmax(job->effort.work, buckets->work);
    job->effort.memory_bytes = fmax(job->effort.memory_bytes, (double)(bytes + spare_bytes));

    double *room = pgmb_job_take_block(job, bytes + spare_bytes);
    void *spare = (char *)room + bytes;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        pgmb_job_poll(job); /* fresh pages are slow to fill */
        pgmb_bucket bucket = buckets->of_variable[v];
        for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
            part->shift = PGMB_ZEROED(job, double, graph->model.cardinalities[v]);
            part->message.logs = part->output = room;
            room += part->n_entries;
            if (maximise)
                continue;
            part->weight = 1 / (double)bucket.n_parts;
            part->message.marginal = room;
            room += part->n_entries;
            if (bucket.n_parts > 1 || part->n_entries == 1) { /* else written before being read */
                pgmb_fill(part->output, part->n_entries, 0);
                pgmb_fill(part->message.marginal, part->n_entries, 1);
            }
        }
    }
    return spare;
}

pgmb_buckets pgmb_prepare_buckets(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                                  double work, bool maximise)
{
    pgmb_buckets buckets = pgmb_plan_buckets(job, graph, order, work, entry_bytes(maximise));
    pgmb_lay_out_buckets(job, &buckets, maximise, 0);
    return buckets;
}

/* Sets the last shift so that the bucket's add up to no less than the unary table, and moves every
 * shift to a peak of 0. Returns what that took out. */
static double balance_shifts(const pgmb_log_graph *graph, pgmb_bucket bucket)
{
    const pgmb_minibucket *last = &bucket.parts[bucket.n_parts - 1];
    uint32_t cardinality = graph->model.cardinalities[last->variable];
    const double *unary = graph->unary + graph->state_offsets[last->variable];
    for (const pgmb_minibucket *part = bucket.parts; part < last; part++)
        pgmb_remove_peak(part->shift, cardinality);
    for (uint32_t state = 0; state < cardinality; state++) {
        double others = 0;
        for (const pgmb_minibucket *part = bucket.parts; part < last; part++)
            others += part->shift[state];
        double error = PGMB_ROUNDING * (double)(bucket.n_parts - 1);
        last->shift[state] =
            others == -INFINITY ? -INFINITY : unary[state] * (1 - error) - others * (1 + error);
    }
    return pgmb_remove_peak(last->shift, cardinality);
}

/* Moves each mini-bucket's belief about the variable to their weighted geometric mean. A state that
 * one of them proves impossible becomes so in all. */
static void match_moments(pgmb_job *job, const pgmb_log_graph *graph, pgmb_bucket bucket)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t cardinality = graph->model.cardinalities[bucket.parts->variable];
    double *belief = PGMB_SCRATCH(job, double, cardinality);
    double *total = PGMB_ZEROED(job, double, cardinality);
    for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
        pgmb_minibucket_believe(job, graph, part, belief);
        pgmb_remove_peak(belief, cardinality);
        for (uint32_t state = 0; state < cardinality; state++) {
            double matched = PGMB_MAX(belief[state], LEAST_MATCHED_LOG);
            total[state] += belief[state] == -INFINITY ? -INFINITY : matched;
            part->shift[state] -= matched;
        }
    }
    for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
        double share = part->weight > 0 ? part->weight : 1 / (double)bucket.n_parts;
        for (uint32_t state = 0; state < cardinality; state++)
            part->shift[state] += share * total[state];
    }
    pgmb_job_rewind(job, mark);
}

double pgmb_pass_forwards(pgmb_job *job, const pgmb_buckets *buckets)
{
    const pgmb_log_graph *graph = buckets->graph;
    pgmb_sum bound = {graph->log_constant, 0};
    for (uint32_t step = 0; step < graph->model.n_variables; step++) {
        pgmb_job_poll_every(job, step, BUCKETS_PER_POLL);
        pgmb_bucket bucket = buckets->of_variable[buckets->order[step]];
        double taken = balance_shifts(graph, bucket);
        if (bucket.n_parts > 1) {
            match_moments(job, graph, bucket);
            taken = balance_shifts(graph, bucket);
        }
        pgmb_sum_add(&bound, taken);
        for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
            pgmb_minibucket_eliminate(job, graph, part);
            pgmb_sum_add(&bound, part->taken);
        }
        if (bound.rounded == -INFINITY)
            pgmb_fail_impossible(job);
    }
    double value = pgmb_sum_value(bound);
    return value + PGMB_ROUNDING * fabs(value) + graph->log_rounding;
}

/* The bound's derivative by a weight is that mini-bucket's conditional entropy. */
static void improve_weights(pgmb_bucket bucket)
{
    pgmb_minibucket *end = bucket.parts + bucket.n_parts;
    double mean = 0;
    for (const pgmb_minibucket *part = bucket.parts; part < end; part++)
        mean += part->weight * part->entropy;
    double total = 0;
    for (pgmb_minibucket *part = bucket.parts; part < end; part++) {
        part->weight *= exp(WEIGHT_STEP * (mean - part->entropy));
        part->weight = fmax(part->weight, LEAST_WEIGHT / (double)bucket.n_parts);
        total += part->weight;
    }
    for (pgmb_minibucket *part = bucket.parts; part < end; part++)
        part->weight /= total;
}

void pgmb_pass_backwards(pgmb_job *job, const pgmb_buckets *buckets, const bool *is_given,
                         double *marginals)
{
    const pgmb_log_graph *graph = buckets->graph;
    for (uint32_t step = graph->model.n_variables; step-- > 0;) {
        pgmb_job_poll_every(job, step, BUCKETS_PER_POLL);
        uint32_t variable = buckets->order[step];
        uint32_t cardinality = graph->model.cardinalities[variable];
        double *marginal = marginals + graph->state_offsets[variable];
        if (!is_given || !is_given[variable]) {
            pgmb_bucket bucket = buckets->of_variable[variable];
            pgmb_fill(marginal, cardinality, 0);
            for (size_t i = 0; i < bucket.n_parts; i++)
                pgmb_minibucket_distribute(job, graph, &bucket.parts[i], marginal);
        }
        pgmb_normalise(marginal, cardinality);
    }
}

double pgmb_pass_ticks(const pgmb_buckets *buckets)
{
    return ENTRY_TICKS * buckets->work + TABLE_TICKS * buckets->graph->model.n_factors;
}

static void improve_all_weights(const pgmb_buckets *buckets)
{
    for (uint32_t v = 0; v < buckets->graph->model.n_variables; v++)
        if (buckets->of_variable[v].n_parts > 1)
            improve_weights(buckets->of_variable[v]);
}

double pgmb_tighten_buckets(pgmb_job *job, const pgmb_buckets *buckets, pgmb_allowance *allowance,
                            double *marginals)
{
    double first = pgmb_pass_forwards(job, buckets);
    double least = first;
    double last = INFINITY;
    double latest = first;
    for (uint32_t passes = 1;; passes++) {
        pgmb_pass_backwards(job, buckets, NULL, marginals);
        job->effort.iterations = passes;
        if (!pgmb_allowance_spend(job, allowance, pgmb_pass_ticks(buckets)) || !buckets->is_split ||
            passes == MOST_PASSES || fabs(last - latest) <= LEAST_GAIN * (first - least))
            return least;
        improve_all_weights(buckets);
        last = latest;
        latest = pgmb_pass_forwards(job, buckets);
        least = fmin(least, latest);
    }
}

static void score_by_bucket(const void *context, const uint32_t *assignment, uint32_t variable,
                            double *scores)
{
    const pgmb_log_graph *graph = ((const pgmb_buckets *)context)->graph;
    memcpy(scores, graph->unary + graph->state_offsets[variable],
           graph->model.cardinalities[variable] * sizeof *scores);
    pgmb_bucket bucket = ((const pgmb_buckets *)context)->of_variable[variable];
    for (size_t i = 0; i < bucket.n_parts; i++)
        for (const pgmb_bucket_table *table = bucket.parts[i].inputs; table; table = table->next)
            pgmb_add_slice(graph, table->scope, table->logs, assignment, variable, scores);
}

pgmb_guide pgmb_bucket_guide(pgmb_job *job, const pgmb_buckets *buckets)
{
    uint32_t n = buckets->graph->model.n_variables;
    uint32_t *backwards = PGMB_SCRATCH(job, uint32_t, n);
    for (uint32_t step = 0; step < n; step++)
        backwards[step] = buckets->order[n - 1 - step];
    return (pgmb_guide){score_by_bucket, buckets, backwards};
}
