/* Maximum-likelihood tables: the options, the choice of method, and the new model. */
#include "base/float_mode.h"
#include "infer/core/indexing.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/components.h"
#include "learn/learner.h"
#include "model/conditional.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/structure.h"
#include "solver/advice.h"
#include "solver/options.h"

#include <math.h>
#include <string.h>

#define DEFAULT_TOLERANCE 1e-6
#define LARGEST_PLAIN_LOG 700.0 /* past this a table is kept as logs: exp would leave the range */

enum {
    DEFAULT_MAX_ITERATIONS = 10000
};

typedef struct lesson {
    const pgmb_model *original;
    pgmb_samples samples;
    const uint32_t *owners; /* per factor: the first of those that it is tied to */
    uint32_t *fitted_as; /* per owner: its factor in the learner, or PGMB_NONE to keep its table */
    pgmb_learner learner;
    pgmb_model *learned;
} lesson;

bool pgmb_learner_advance(pgmb_learner *learner)
{
    const pgmb_learn_options *options = &learner->options;
    learner->report.iterations++;
    if (options->progress && !options->progress(&learner->report, options->context))
        return false;
    return learner->report.residual > options->tolerance &&
           learner->report.iterations < options->max_iterations;
}

static bool *find_seen_variables(pgmb_job *job, uint32_t n_variables, pgmb_samples samples,
                                 const pgmb_learner *learner)
{
    bool *is_seen = PGMB_ZEROED(job, bool, n_variables);
    for (size_t i = 0; i < samples.count; i++)
        for (uint32_t v = 0; v < n_variables && pgmb_sample_weight(learner, i) > 0; v++)
            is_seen[v] |= samples.states[i * n_variables + v] != PGMB_NONE;
    return is_seen;
}

/* In a Bayesian network, the samples bear on the tables of their variables' ancestors. */
static void mark_ancestors(pgmb_job *job, const pgmb_model *model, const bool *is_seen,
                           bool *is_fitted)
{
    uint32_t *table_of = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    uint32_t *pending = PGMB_SCRATCH(job, uint32_t, model->n_factors);
    size_t n_pending = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        table_of[pgmb_child_of(&model->factors[f])] = f;
        is_fitted[f] = is_seen[pgmb_child_of(&model->factors[f])];
        if (is_fitted[f])
            pending[n_pending++] = f;
    }
    while (n_pending > 0) {
        const pgmb_factor *table = &model->factors[pending[--n_pending]];
        for (const uint32_t *v = table->scope; v < table->scope + table->arity; v++) {
            if (!is_fitted[table_of[*v]])
                pending[n_pending++] = table_of[*v];
            is_fitted[table_of[*v]] = true;
        }
    }
}

/* In any other model, they bear on the connected components of their variables. */
static void mark_components(pgmb_job *job, const pgmb_model *model, const bool *is_seen,
                            bool *is_fitted)
{
    bool *all = memset(PGMB_SCRATCH(job, bool, model->n_variables), true, model->n_variables);
    pgmb_components components = pgmb_components_of(job, model, all);
    bool *is_touched = PGMB_ZEROED(job, bool, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        is_touched[components.of_variable[v]] |= is_seen[v];
    for (uint32_t f = 0; f < model->n_factors; f++)
        is_fitted[f] = components.of_factor[f] != PGMB_NONE && is_touched[components.of_factor[f]];
}

/* Makes the learner's model of the factors that the samples bear on. */
static void choose_factors(lesson *work, bool is_bayesian)
{
    pgmb_job *job = work->learner.job;
    const pgmb_model *original = work->original;
    bool *is_seen = find_seen_variables(job, original->n_variables, work->samples, &work->learner);
    bool *is_fitted = PGMB_SCRATCH(job, bool, original->n_factors);
    (is_bayesian ? mark_ancestors : mark_components)(job, original, is_seen, is_fitted);
    work->owners = pgmb_tie_factors(job, original, work->learner.options.tie);
    work->fitted_as = pgmb_unset_indices(job, original->n_factors);
    work->learner.owners = PGMB_SCRATCH(job, uint32_t, original->n_factors);

    pgmb_model *model = &work->learner.model;
    *model = (pgmb_model){.n_variables = original->n_variables,
                          .cardinalities = PGMB_SCRATCH(job, uint32_t, original->n_variables),
                          .factors = PGMB_SCRATCH(job, pgmb_factor, original->n_factors)};
    bool *is_ignored = PGMB_SCRATCH(job, bool, original->n_variables);
    for (uint32_t v = 0; v < original->n_variables; v++)
        is_ignored[v] = !is_seen[v];
    for (uint32_t f = 0; f < original->n_factors; f++) {
        if (!is_fitted[f])
            continue;
        const pgmb_factor *factor = &original->factors[f];
        uint32_t *owner = &work->fitted_as[work->owners[f]];
        *owner = PGMB_MIN(*owner, model->n_factors);
        work->learner.owners[model->n_factors] = *owner;
        model->factors[model->n_factors++] = *factor;
        for (uint32_t i = 0; i < factor->arity; i++)
            is_ignored[factor->scope[i]] = false;
    }
    for (uint32_t v = 0; v < original->n_variables; v++)
        model->cardinalities[v] = is_ignored[v] ? 1 : original->cardinalities[v];
    work->learner.is_ignored = is_ignored;
}

static pgmb_status add_table(const pgmb_learner *learner, pgmb_factor factor, size_t first,
                             pgmb_model *learned, pgmb_error *err)
{
    const double *logs = learner->logs + first;
    for (size_t i = 0; !learner->values && i < factor.n_entries; i++)
        factor.is_log |= isfinite(logs[i]) && fabs(logs[i]) > LARGEST_PLAIN_LOG;
    double *table = NULL;
    PGMB_TRY(pgmb_model_new_table(learned, factor.n_entries, &table, err));
    for (size_t i = 0; i < factor.n_entries; i++) {
        if (factor.is_log)
            table[i] = logs[i];
        else
            table[i] = learner->values ? learner->values[first + i] : exp(logs[i]);
    }
    factor.table = table;
    factor.is_conditional = learner->report.method != PGMB_LEARN_LBFGS;
    return pgmb_model_adopt_factor(learned, &factor, err);
}

/* A table that is no set of distributions only held a place, and becomes uniform. So does any other
 * of nothing but zeros. */
static pgmb_status keep_table(const pgmb_learner *learner, pgmb_factor factor, pgmb_model *learned,
                              pgmb_error *err)
{
    bool is_bayesian = learner->report.method != PGMB_LEARN_LBFGS;
    bool is_placeholder = is_bayesian ? pgmb_first_stray_row(learned, &factor) != PGMB_NO_ROW
                                      : pgmb_largest(factor.table, factor.n_entries) ==
                                            (factor.is_log ? -INFINITY : 0);
    if (!is_placeholder)
        return pgmb_model_add_factor(learned, &factor, err);
    return pgmb_model_add_uniform_factor(learned, &factor, err);
}

static pgmb_status add_learned_factor(const lesson *work, uint32_t f, pgmb_error *err)
{
    const pgmb_factor *factor = &work->original->factors[f];
    if (work->owners[f] != f)
        return pgmb_model_share_factor(work->learned, work->owners[f], factor->scope, factor->arity,
                                       err);
    if (work->fitted_as[f] == PGMB_NONE)
        return keep_table(&work->learner, *factor, work->learned, err);
    return add_table(&work->learner, *factor, work->learner.first_entries[work->fitted_as[f]],
                     work->learned, err);
}

static pgmb_status build_learned(lesson *work, pgmb_error *err)
{
    const pgmb_model *original = work->original;
    PGMB_TRY(pgmb_model_new(&work->learned, err));
    PGMB_TRY(pgmb_model_set_name(work->learned, original->name, err));
    for (uint32_t v = 0; v < original->n_variables; v++)
        PGMB_TRY(pgmb_model_add_variable(work->learned, pgmb_model_variable_name(original, v),
                                         original->cardinalities[v],
                                         pgmb_state_list(original, v).names, err));
    for (uint32_t f = 0; f < original->n_factors; f++)
        PGMB_TRY(add_learned_factor(work, f, err));
    for (size_t c = 0; c < original->n_cases; c++)
        PGMB_TRY(pgmb_model_add_soft_case(work->learned, original->cases[c],
                                          pgmb_model_case_likelihoods(original, c), err));
    return PGMB_OK;
}

/* Every entry is fitted, so a structured factor becomes a full table. */
static void expand_original(pgmb_job *job, lesson *work)
{
    pgmb_model *expanded = PGMB_SCRATCH(job, pgmb_model, 1);
    *expanded = *work->original;
    pgmb_status status = pgmb_expand_model(expanded, 0, job->request->memory_bytes,
                                           &job->workspace->scratch, &job->error);
    if (status != PGMB_OK)
        pgmb_job_fail(job, status, "learning fits full tables, but %s", job->error.message);
    work->original = expanded;
}

static void learn_in_job(pgmb_job *job, void *context)
{
    lesson *work = context;
    pgmb_learner *learner = &work->learner;
    learner->job = job;
    expand_original(job, work);
    const pgmb_model *original = work->original;
    if (original->total.entries > PGMB_MAX_STORED_ENTRIES)
        pgmb_job_fail(job, PGMB_TOO_LARGE,
                      "the learned tables would have more entries than the limit of %zu",
                      PGMB_MAX_STORED_ENTRIES);
    bool is_bayesian = pgmb_is_bayesian(job, original);
    bool uses_tables = learner->options.warm_start || learner->options.prior_weight > 0;
    if (original->refusal && (uses_tables || !is_bayesian))
        pgmb_job_fail(job, PGMB_ERROR, "%s", original->refusal);
    uint32_t stray = pgmb_first_stray_table(original);
    if (is_bayesian && learner->options.prior_weight > 0 && stray != PGMB_NONE)
        pgmb_job_fail(job, PGMB_ERROR,
                      "the table of variable %s cannot count as samples: its rows do not sum to 1",
                      pgmb_variable_label(original, pgmb_child_of(&original->factors[stray])).text);
    if (is_bayesian && learner->options.l2 > 0)
        pgmb_job_fail(job, PGMB_ERROR, "a Bayesian network takes a prior, not an L2 penalty");
    if (!is_bayesian && learner->options.prior > 0)
        pgmb_job_fail(job, PGMB_ERROR,
                      "a model that is not a Bayesian network takes an L2 penalty, not a prior");

    choose_factors(work, is_bayesian);
    pgmb_lay_out_parameters(learner);
    pgmb_collect_statistics(learner, work->samples);
    pgmb_set_prior(learner);
    pgmb_choose_start(learner);
    if (is_bayesian)
        pgmb_learn_bayesian(learner);
    else
        pgmb_learn_markov(learner);

    pgmb_status status = build_learned(work, &job->error);
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
}

static bool is_in_range(double real)
{
    return real >= 0 && real <= PGMB_LARGEST_WEIGHT;
}

static pgmb_status check_weights(const double *weights, size_t count, pgmb_error *err)
{
    for (size_t i = 0; weights && i < count; i++)
        if (!is_in_range(weights[i]))
            return pgmb_fail(err, PGMB_ERROR, "the weight of sample %zu must be from 0 to %g", i,
                             PGMB_LARGEST_WEIGHT);
    return PGMB_OK;
}

static pgmb_status settle_options(pgmb_learn_options *options, pgmb_error *err)
{
    const double reals[] = {options->prior, options->prior_weight, options->l2, options->tolerance};
    for (size_t i = 0; i < PGMB_COUNT(reals); i++)
        if (!is_in_range(reals[i]))
            return pgmb_fail(err, PGMB_ERROR,
                             "prior, prior_weight, l2 and tolerance must be from 0 to %g",
                             PGMB_LARGEST_WEIGHT);
    if (options->tolerance == 0)
        options->tolerance = DEFAULT_TOLERANCE;
    if (options->max_iterations == 0)
        options->max_iterations = DEFAULT_MAX_ITERATIONS;
    return PGMB_OK;
}

static pgmb_status run_lesson(lesson *work, pgmb_error *err)
{
    const pgmb_limits *limits = &work->learner.options.limits;
    pgmb_request request;
    PGMB_TRY(pgmb_request_within(limits, &request, err));
    request.deadline = pgmb_deadline_within(limits);
    request.deadline.cancellation = work->learner.options.cancellation;
    pgmb_workspace workspace = {0};
    pgmb_job job = {.workspace = &workspace, .request = &request};
    pgmb_status status = pgmb_workspace_open(&workspace, request.memory_bytes, &job.error);
    if (status == PGMB_OK)
        status = pgmb_job_run(&job, learn_in_job, work);
    pgmb_workspace_close(&workspace);
    work->learner.job = NULL;
    work->learner.report.limit = job.limit;
    if (status != PGMB_OK) {
        *err = job.error;
        pgmb_advise_raising(job.limit, err);
    }
    return status;
}

pgmb_status pgmb_learn(const pgmb_model *model, const pgmb_learn_options *options,
                       pgmb_model **learned, pgmb_learn_report *report, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *learned = NULL;
    lesson work = {.original = model};
    pgmb_learn_options *settled = &work.learner.options;
    if (options)
        *settled = *options;
    PGMB_TRY(settle_options(settled, err));
    PGMB_TRY(pgmb_choose_samples(model, settled->samples, settled->n_samples, &work.samples, err));
    PGMB_TRY(check_weights(settled->weights, work.samples.count, err));

    pgmb_status status = run_lesson(&work, err);
    if (report)
        *report = work.learner.report;
    if (status != PGMB_OK) {
        pgmb_model_free(work.learned);
        return status;
    }
    *learned = work.learned;
    if (work.learner.report.residual <= settled->tolerance)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_APPROXIMATE, "not converged: the residual is %.2g, above %g",
                     work.learner.report.residual, settled->tolerance);
}
