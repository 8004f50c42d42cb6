/* The log-likelihood of samples, and its gradient.
 *
 * For N samples s and evidence e it is the sum of log Z(s, e), less N log Z(e). For a complete
 * sample Z(s, e) is one product of entries, so those samples are only counted. */
#include "infer/engines/exact/grad.h"

#include "base/option_name.h"
#include "base/sum.h"
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/core/sample_counts.h"
#include "infer/engines/exact/map.h"
#include "infer/engines/exact/tasks.h"

#include <stdio.h>
#include <string.h>

/* A likelihood this much smaller than N log Z has lost too many digits, and is worked out again. */
#define MOST_CANCELLATION 1e5

enum {
    SAMPLES_PER_POLL = 256
};

void pgmb_require_samples(pgmb_job *job)
{
    if (job->request->samples.count == 0)
        pgmb_job_fail(job, PGMB_ERROR,
                      "grad needs samples: give %s FILE, put them in MODEL.samples beside the "
                      "model, or list them in the model under `samples`",
                      pgmb_option_name("samples_path"));
}

static noreturn void fail_contradiction(pgmb_job *job, const pgmb_model *model, size_t sample,
                                        uint32_t variable)
{
    char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%u", variable);
    pgmb_job_fail(job, PGMB_ERROR,
                  "sample %zu (counted from 0) has probability zero: it contradicts the evidence "
                  "on variable %s",
                  sample, model->variable_names ? model->variable_names[variable] : number);
}

bool pgmb_complete_sample(pgmb_job *job, const pgmb_model *model, const uint32_t *fixed,
                          size_t sample, uint32_t *states)
{
    const uint32_t *given = job->request->samples.states + sample * model->n_variables;
    bool is_complete = true;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        states[v] = given[v] == PGMB_NONE ? fixed[v] : given[v];
        if (fixed[v] != PGMB_NONE && states[v] != fixed[v])
            fail_contradiction(job, model, sample, v);
        is_complete &= states[v] != PGMB_NONE;
    }
    return is_complete;
}

void pgmb_fail_impossible_sample(pgmb_job *job, size_t sample)
{
    pgmb_job_fail(job, PGMB_ERROR, "sample %zu (counted from 0) has probability zero", sample);
}

void pgmb_require_finite_gradients(pgmb_job *job, pgmb_real_rows gradients)
{
    for (size_t f = 0; f < gradients.n_rows; f++)
        for (size_t i = gradients.offsets[f]; i < gradients.offsets[f + 1]; i++)
            if (!isfinite(gradients.values[i]))
                pgmb_job_fail(job, PGMB_ERROR,
                              "the derivative by entry %zu of factor %zu is more than a double can "
                              "hold; derivatives by the entries of a log table always fit",
                              i - gradients.offsets[f], f);
}

static pgmb_sample_counts count_samples(pgmb_job *job, const pgmb_model *model,
                                        pgmb_evidence evidence, const size_t *offsets,
                                        double *counts)
{
    const uint32_t *fixed = pgmb_fixed_states(job, model, evidence);
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_sample_counts tally = {model, offsets, counts, .n_samples = job->request->samples.count};
    for (size_t sample = 0; sample < tally.n_samples; sample++) {
        pgmb_job_poll_every(job, sample, SAMPLES_PER_POLL);
        if (!pgmb_complete_sample(job, model, fixed, sample, states))
            pgmb_count_incomplete(job, &tally, sample, states, 1);
        else if (pgmb_count_complete(&tally, states, 1) != PGMB_NONE)
            pgmb_fail_impossible_sample(job, sample);
    }
    return tally;
}

/* Adds the counted entries' logs to the likelihood, and turns the counts into its derivatives. */
static void differentiate_counts(const pgmb_model *model, double *counts, pgmb_sum *log_likelihood)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        for (size_t i = 0; i < factor->n_entries; i++) {
            if (counts[i] == 0)
                continue;
            pgmb_sum_add(log_likelihood, counts[i] * pgmb_log_entry(factor, i));
            if (!factor->is_log)
                counts[i] /= factor->table[i];
        }
        counts += factor->n_entries;
    }
}

static void differentiate_incomplete(pgmb_job *job, const pgmb_model *model,
                                     const pgmb_sample_counts *tally, double *gradients,
                                     pgmb_sum *log_likelihood)
{
    double *log_z = PGMB_SCRATCH(job, double, tally->n_incomplete);
    pgmb_exact_derivatives(job, model, tally->incomplete, tally->weights, tally->n_incomplete,
                           log_z, gradients);
    for (size_t i = 0; i < tally->n_incomplete; i++) {
        if (log_z[i] == -INFINITY)
            pgmb_fail_impossible_sample(job, tally->first_sample[i]);
        pgmb_sum_add(log_likelihood, tally->weights[i] * log_z[i]);
    }
}

/* Fills the gradients, whose offsets are given, and the likelihood. Returns N log Z(e). */
static double differentiate(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                            const size_t *offsets, double *gradients, pgmb_real *log_likelihood)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    size_t n_entries = offsets[model->n_factors];
    double n_samples = (double)job->request->samples.count;
    double log_z;
    double *expected = PGMB_ZEROED(job, double, n_entries);
    pgmb_exact_derivatives(job, model, &evidence, &n_samples, 1, &log_z, expected);
    if (log_z == -INFINITY)
        pgmb_fail_impossible(job);

    pgmb_fill(gradients, n_entries, 0);
    pgmb_sample_counts tally = count_samples(job, model, evidence, offsets, gradients);
    pgmb_sum total = {-n_samples * log_z, 0};
    differentiate_counts(model, gradients, &total);
    if (tally.n_incomplete > 0)
        differentiate_incomplete(job, model, &tally, gradients, &total);
    for (size_t i = 0; i < n_entries; i++)
        gradients[i] -= expected[i];
    *log_likelihood = pgmb_real_of(pgmb_sum_value(total));
    pgmb_job_rewind(job, mark);
    return n_samples * log_z;
}

/* The same distribution in logs, with every table 0 at a best assignment, so that log Z is small.
 */
static pgmb_model centre_on_mode(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    uint32_t *mode = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_exact_map(job, model, evidence, mode);
    pgmb_model centred = *model;
    centred.factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        size_t at_mode = pgmb_entry_at(model->cardinalities, pgmb_scope_of(factor), mode);
        double centre = pgmb_log_entry(factor, at_mode);
        double *logs = PGMB_SCRATCH(job, double, factor->n_entries);
        for (size_t i = 0; i < factor->n_entries; i++)
            logs[i] = pgmb_log_entry(factor, i) - centre;
        centred.factors[f] =
            (pgmb_factor){factor->scope, logs, factor->n_entries, factor->arity, .is_log = true};
    }
    return centred;
}

void pgmb_task_grad(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    pgmb_require_samples(job);
    const size_t *offsets = pgmb_entry_offsets(job, &job->workspace->answers, model);
    size_t n_entries = offsets[model->n_factors];
    pgmb_require_room(job, "the gradients", 2.0 * (double)n_entries * sizeof(double));
    double *gradients = PGMB_KEPT(job, double, n_entries);
    double subtracted =
        differentiate(job, model, evidence, offsets, gradients, &answer->log_likelihood);
    answer->gradients = (pgmb_real_rows){gradients, offsets, model->n_factors};
    pgmb_require_finite_gradients(job, answer->gradients);

    if (fabs(subtracted) > MOST_CANCELLATION * fmax(1, fabs(answer->log_likelihood.value))) {
        pgmb_model centred = centre_on_mode(job, model, evidence);
        differentiate(job, &centred, evidence, offsets, PGMB_SCRATCH(job, double, n_entries),
                      &answer->log_likelihood);
    }
}
