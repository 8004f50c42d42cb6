/* The numbers that are fitted: where each factor's lie, where they start, and the prior on them. */
#include "base/random.h"
#include "base/sum.h"
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/reduce/lowering.h"
#include "learn/learner.h"
#include "model/conditional.h"
#include "model/shared_tables.h"

#include <stdlib.h>
#include <string.h>

const uint32_t *pgmb_tie_factors(pgmb_job *job, const pgmb_model *model, bool ties)
{
    uint32_t *owners = PGMB_SCRATCH(job, uint32_t, model->n_factors);
    uint32_t *shared = ties ? pgmb_table_owners(model) : NULL;
    if (ties && !shared)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    for (uint32_t f = 0; f < model->n_factors; f++)
        owners[f] = ties ? shared[f] : f;
    free(shared);

    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (factor->is_conditional &&
            pgmb_row_length(model, factor) != pgmb_row_length(model, &model->factors[owners[f]]))
            pgmb_job_fail(job, PGMB_ERROR,
                          "factors %u and %u cannot be tied: their rows differ in length",
                          owners[f], f);
    }
    return owners;
}

/* Gives each owner a run of the entries, and every other factor the run of its owner. */
static void place_factors(pgmb_learner *learner)
{
    const pgmb_model *model = &learner->model;
    learner->first_entries = PGMB_SCRATCH(learner->job, size_t, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        learner->n_untied_entries += model->factors[f].n_entries;
        if (learner->owners[f] != f) {
            learner->first_entries[f] = learner->first_entries[learner->owners[f]];
            continue;
        }
        learner->first_entries[f] = learner->n_entries;
        learner->n_entries += model->factors[f].n_entries;
    }
}

/* The logs of the tables that the model came with, as inference takes them. */
static const double *own_logs(const pgmb_learner *learner)
{
    pgmb_job *job = learner->job;
    pgmb_model own;
    if (pgmb_lower(&learner->model, job->request, &job->workspace->scratch, &own, &job->error) !=
        PGMB_OK)
        pgmb_job_unwind(job, PGMB_NO_MEMORY);
    double *logs = PGMB_SCRATCH(job, double, learner->n_entries);
    for (uint32_t f = 0; f < own.n_factors; f++)
        for (size_t i = 0; learner->owners[f] == f && i < own.factors[f].n_entries; i++)
            logs[learner->first_entries[f] + i] = pgmb_log_entry(&own.factors[f], i);
    return logs;
}

void pgmb_lay_out_parameters(pgmb_learner *learner)
{
    pgmb_model *model = &learner->model;
    place_factors(learner);
    learner->logs = PGMB_ZEROED(learner->job, double, learner->n_entries);
    if (learner->options.warm_start || learner->options.prior_weight > 0) {
        learner->own_logs = own_logs(learner);
        memcpy(learner->logs, learner->own_logs, learner->n_entries * sizeof(double));
    }
    for (uint32_t f = 0; f < model->n_factors; f++) {
        model->factors[f].table = learner->logs + learner->first_entries[f];
        model->factors[f].is_log = true;
    }
}

void pgmb_add_tied(const pgmb_learner *learner, const double *untied, double *sums)
{
    const pgmb_model *model = &learner->model;
    for (uint32_t f = 0; f < model->n_factors; f++)
        for (size_t i = 0; i < model->factors[f].n_entries; i++)
            sums[learner->first_entries[f] + i] += *untied++;
}

double pgmb_model_counts(pgmb_learner *learner, double n_samples, double *counts)
{
    pgmb_job *job = learner->job;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double *untied = PGMB_ZEROED(job, double, learner->n_untied_entries);
    double log_z = 0;
    pgmb_exact_derivatives(job, &learner->model, &(pgmb_evidence){0}, &n_samples, 1, &log_z,
                           untied);
    pgmb_add_tied(learner, untied, pgmb_fill(counts, learner->n_entries, 0));
    pgmb_job_rewind(job, mark);
    return log_z;
}

void pgmb_set_prior(pgmb_learner *learner)
{
    double *counts = PGMB_ZEROED(learner->job, double, learner->n_entries);
    double weight = learner->options.prior_weight;
    if (weight > 0 && pgmb_model_counts(learner, weight, counts) == -INFINITY)
        pgmb_job_fail(learner->job, PGMB_ERROR,
                      "the model's tables cannot count as samples: every assignment has a zero");
    for (size_t i = 0; i < learner->n_entries; i++)
        counts[i] += learner->options.prior;
    learner->prior_counts = counts;
}

double pgmb_log_prior(const pgmb_learner *learner)
{
    pgmb_sum total = {0};
    for (size_t i = 0; i < learner->n_entries; i++)
        if (learner->logs[i] > -INFINITY)
            pgmb_sum_add(&total, learner->prior_counts[i] * learner->logs[i]);
    return pgmb_sum_value(total);
}

/* A zero would stay one for ever, whatever the samples say. */
static void lift_zeros(pgmb_learner *learner)
{
    const double log_depth = 7; /* below the table's largest entry */
    for (uint32_t f = 0; f < learner->model.n_factors; f++) {
        double *logs = learner->logs + learner->first_entries[f];
        size_t count = learner->model.factors[f].n_entries;
        double largest = pgmb_largest(logs, count);
        for (size_t i = 0; i < count; i++)
            logs[i] = logs[i] > -INFINITY ? logs[i] : largest - log_depth;
    }
}

void pgmb_choose_start(pgmb_learner *learner)
{
    if (learner->options.warm_start)
        return;
    if (learner->own_logs)
        lift_zeros(learner);
    /* From uniform tables, nothing would ever tell the states of an unobserved variable apart. */
    pgmb_random random = pgmb_random_stream(learner->options.seed, 0);
    for (size_t i = 0; learner->data.tally.n_incomplete > 0 && i < learner->n_entries; i++)
        learner->logs[i] += pgmb_random_uniform(&random) - 1.0 / 2;
}
