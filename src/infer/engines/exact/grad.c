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
#include "infer/engines/exact/map.h"
#include "infer/engines/exact/tasks.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

/* A likelihood this much smaller than N log Z has lost too many digits, and is worked out again. */
#define MOST_CANCELLATION 1e5

enum {
    SAMPLES_PER_POLL = 256
};

/* The distinct samples that have missing values, as evidence cases. */
typedef struct incomplete_samples {
    size_t count;
    pgmb_evidence *cases;
    double *weights;      /* how often each occurs */
    size_t *first_sample; /* where each first occurs */
    size_t *slots;        /* a hash table of case numbers, counted from 1 */
    size_t n_slots;
} incomplete_samples;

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

static void reserve_incomplete(pgmb_job *job, incomplete_samples *set, size_t most)
{
    set->cases = PGMB_SCRATCH(job, pgmb_evidence, most);
    set->weights = PGMB_SCRATCH(job, double, most);
    set->first_sample = PGMB_SCRATCH(job, size_t, most);
    set->n_slots = 2 * most;
    set->slots = PGMB_ZEROED(job, size_t, set->n_slots);
}

static void add_incomplete(pgmb_job *job, incomplete_samples *set, size_t sample,
                           pgmb_evidence observed)
{
    if (!set->slots)
        reserve_incomplete(job, set, job->request->samples.count - sample);
    size_t bytes = observed.count * sizeof *observed.observations;
    size_t slot = XXH3_64bits(observed.observations, bytes) % set->n_slots;
    for (; set->slots[slot]; slot = (slot + 1) % set->n_slots) {
        size_t known = set->slots[slot] - 1;
        if (set->cases[known].count == observed.count &&
            memcmp(set->cases[known].observations, observed.observations, bytes) == 0) {
            set->weights[known]++;
            return;
        }
    }
    pgmb_observation *copy = PGMB_SCRATCH(job, pgmb_observation, observed.count);
    memcpy(copy, observed.observations, bytes);
    set->cases[set->count] = (pgmb_evidence){copy, observed.count};
    set->weights[set->count] = 1;
    set->first_sample[set->count] = sample;
    set->slots[slot] = ++set->count;
}

static pgmb_evidence as_evidence(const pgmb_model *model, const uint32_t *states,
                                 pgmb_observation *observations)
{
    size_t count = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (states[v] != PGMB_NONE)
            observations[count++] = (pgmb_observation){v, states[v]};
    return (pgmb_evidence){observations, count};
}

/* False if the sample selects an entry that is zero. */
static bool count_complete(const pgmb_model *model, const size_t *offsets, const uint32_t *states,
                           double *counts)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        size_t entry = pgmb_entry_at(model->cardinalities, pgmb_scope_of(factor), states);
        if (factor->table[entry] == (factor->is_log ? -INFINITY : 0))
            return false;
        counts[offsets[f] + entry]++;
    }
    return true;
}

/* Counts the entries that the complete samples select, and returns the other samples. */
static incomplete_samples sort_samples(pgmb_job *job, const pgmb_model *model,
                                       pgmb_evidence evidence, const size_t *offsets,
                                       double *counts)
{
    const uint32_t *fixed = pgmb_fixed_states(job, model, evidence);
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_observation *observations = PGMB_SCRATCH(job, pgmb_observation, model->n_variables);
    incomplete_samples incomplete = {0};
    for (size_t sample = 0; sample < job->request->samples.count; sample++) {
        if (sample % SAMPLES_PER_POLL == 0)
            pgmb_job_poll(job);
        if (!pgmb_complete_sample(job, model, fixed, sample, states))
            add_incomplete(job, &incomplete, sample, as_evidence(model, states, observations));
        else if (!count_complete(model, offsets, states, counts))
            pgmb_fail_impossible_sample(job, sample);
    }
    return incomplete;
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
                                     const incomplete_samples *set, double *gradients,
                                     pgmb_sum *log_likelihood)
{
    double *log_z = PGMB_SCRATCH(job, double, set->count);
    pgmb_exact_derivatives(job, model, set->cases, set->weights, set->count, log_z, gradients);
    for (size_t i = 0; i < set->count; i++) {
        if (log_z[i] == -INFINITY)
            pgmb_fail_impossible_sample(job, set->first_sample[i]);
        pgmb_sum_add(log_likelihood, set->weights[i] * log_z[i]);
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
    incomplete_samples incomplete = sort_samples(job, model, evidence, offsets, gradients);
    pgmb_sum total = {-n_samples * log_z, 0};
    differentiate_counts(model, gradients, &total);
    if (incomplete.count)
        differentiate_incomplete(job, model, &incomplete, gradients, &total);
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
