/* Variables are drawn in the reverse of their elimination, each from the weighted mixture of its
 * mini-buckets' conditionals. Under that proposal no sample's weight is much above the bound. */
#include "infer/engines/wmb/importance.h"

#include "base/random.h"
#include "infer/bounds/decode.h"

#include <float.h>
#include <string.h>

/* The relaxed model's marginals count for as much as this many independent samples, and for this
 * many more over the square of the bound's gap, since they become exact as that closes. */
#define PRIOR_SAMPLES 50
#define TIGHT_PRIOR_SAMPLES 500

enum {
    MOST_SAMPLES = 20000
};

typedef struct sampler {
    const pgmb_buckets *buckets;
    pgmb_random random;
    uint32_t *assignment;
    double *mixture; /* per state of one variable */
    double *scores;

    /* Sums over the samples, of weights divided by exp(log_peak). */
    double log_peak;
    double total;
    double total_of_squares;
    double *totals; /* per state */
} sampler;

/* False if a mini-bucket has no state left, so that the sample's weight is zero. */
static bool mix_conditionals(sampler *s, uint32_t variable)
{
    const pgmb_log_graph *graph = s->buckets->graph;
    uint32_t cardinality = graph->model.cardinalities[variable];
    pgmb_bucket bucket = s->buckets->of_variable[variable];
    pgmb_fill(s->mixture, cardinality, 0);
    for (pgmb_minibucket *part = bucket.parts; part < bucket.parts + bucket.n_parts; part++) {
        memcpy(s->scores, part->shift, cardinality * sizeof *s->scores);
        for (const pgmb_bucket_table *table = part->inputs; table; table = table->next)
            pgmb_add_slice(graph, table->scope, table->logs, s->assignment, variable, s->scores);
        if (pgmb_remove_peak(s->scores, cardinality) == -INFINITY)
            return false;
        double total = 0;
        for (uint32_t state = 0; state < cardinality; state++) {
            s->scores[state] = exp(s->scores[state] / part->weight);
            total += s->scores[state];
        }
        for (uint32_t state = 0; state < cardinality; state++)
            s->mixture[state] += part->weight / total * s->scores[state];
    }
    return true;
}

/* Returns the log of the sample's weight. */
static double draw(sampler *s)
{
    const pgmb_model *model = &s->buckets->graph->model;
    double log_proposal = 0;
    for (uint32_t step = model->n_variables; step-- > 0;) {
        uint32_t variable = s->buckets->order[step];
        if (!mix_conditionals(s, variable))
            return -INFINITY;
        double left = pgmb_random_uniform(&s->random);
        for (uint32_t state = 0; left >= 0 && state < model->cardinalities[variable]; state++) {
            if (s->mixture[state] > 0)
                s->assignment[variable] = state;
            left -= s->mixture[state];
        }
        log_proposal += log(s->mixture[s->assignment[variable]]);
    }
    return pgmb_assignment_log_value(model, s->assignment) - log_proposal;
}

static void count_sample(sampler *s, double log_weight)
{
    const pgmb_log_graph *graph = s->buckets->graph;
    if (log_weight > s->log_peak) {
        double scale = exp(s->log_peak - log_weight);
        s->total *= scale;
        s->total_of_squares *= scale * scale;
        for (size_t i = 0; i < graph->n_states; i++)
            s->totals[i] *= scale;
        s->log_peak = log_weight;
    }
    double weight = exp(log_weight - s->log_peak);
    s->total += weight;
    s->total_of_squares += weight * weight;
    for (uint32_t v = 0; v < graph->model.n_variables; v++)
        s->totals[graph->state_offsets[v] + s->assignment[v]] += weight;
}

double pgmb_estimate_by_sampling(pgmb_job *job, const pgmb_buckets *buckets, double work,
                                 double bound, double *marginals)
{
    const pgmb_log_graph *graph = buckets->graph;
    sampler s = {.buckets = buckets,
                 .random = pgmb_random_stream(job->request->seed, 0),
                 .assignment = PGMB_ZEROED(job, uint32_t, graph->model.n_variables),
                 .mixture = PGMB_SCRATCH(job, double, graph->most_states),
                 .scores = PGMB_SCRATCH(job, double, graph->most_states),
                 .log_peak = -INFINITY,
                 .totals = PGMB_ZEROED(job, double, graph->n_states)};
    double per_sample = (double)(graph->n_states + graph->n_messages);
    size_t n_samples = (size_t)fmin(MOST_SAMPLES, ceil(work / per_sample));
    for (size_t i = 0; i < n_samples; i++) {
        pgmb_job_poll(job);
        if (pgmb_job_is_late(job))
            n_samples = i + 1;
        double log_weight = draw(&s);
        if (log_weight > -INFINITY)
            count_sample(&s, log_weight);
    }
    if (s.total == 0)
        return NAN;

    double n_effective = s.total * s.total / s.total_of_squares;
    double log_mean = s.log_peak + log(s.total / (double)n_samples);
    double estimate = fmin(bound, graph->log_constant + log_mean);
    double gap = fmax(bound - estimate, DBL_EPSILON);
    double trust = n_effective / (n_effective + PRIOR_SAMPLES + TIGHT_PRIOR_SAMPLES / (gap * gap));
    for (size_t i = 0; i < graph->n_states; i++)
        marginals[i] = (1 - trust) * marginals[i] + trust * s.totals[i] / s.total;
    return estimate;
}
