/* Maximum-likelihood tables: the options, the start, the choice of method, and the new model. */
#include "base/float_mode.h"
#include "base/random.h"
#include "infer/core/indexing.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/components.h"
#include "infer/reduce/lowering.h"
#include "learn/learner.h"
#include "model/conditional.h"
#include "model/limits.h"
#include "model/names.h"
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
    const bool *is_fitted; /* per factor; the others keep their tables */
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

static bool *find_seen_variables(pgmb_job *job, uint32_t n_variables, pgmb_samples samples)
{
    bool *is_seen = PGMB_ZEROED(job, bool, n_variables);
    for (size_t i = 0; i < samples.count; i++)
        for (uint32_t v = 0; v < n_variables; v++)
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
    bool *is_seen = find_seen_variables(job, original->n_variables, work->samples);
    bool *is_fitted = PGMB_SCRATCH(job, bool, original->n_factors);
    (is_bayesian ? mark_ancestors : mark_components)(job, original, is_seen, is_fitted);
    work->is_fitted = is_fitted;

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
        model->factors[model->n_factors++] = *factor;
        for (uint32_t i = 0; i < factor->arity; i++)
            is_ignored[factor->scope[i]] = false;
    }
    for (uint32_t v = 0; v < original->n_variables; v++)
        model->cardinalities[v] = is_ignored[v] ? 1 : original->cardinalities[v];
    work->learner.is_ignored = is_ignored;
}

/* Gives every factor a table of logs of its own: zeros, or for a warm start what it had. */
static void lay_out_tables(pgmb_learner *learner)
{
    pgmb_job *job = learner->job;
    pgmb_model *model = &learner->model;
    learner->n_entries = pgmb_entry_offsets(job, &job->workspace->scratch, model)[model->n_factors];
    learner->logs = PGMB_ZEROED(job, double, learner->n_entries);
    pgmb_model start = *model;
    if (learner->options.warm_start &&
        pgmb_lower(model, &job->workspace->scratch, &start, &job->error) != PGMB_OK)
        pgmb_job_unwind(job, PGMB_NO_MEMORY);
    double *logs = learner->logs;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        pgmb_factor *factor = &model->factors[f];
        for (size_t i = 0; learner->options.warm_start && i < factor->n_entries; i++)
            logs[i] = pgmb_log_entry(&start.factors[f], i);
        factor->table = logs;
        factor->is_log = true;
        logs += factor->n_entries;
    }
}

/* From uniform tables, nothing would ever tell the states of an unobserved variable apart. */
static void break_symmetry(pgmb_learner *learner)
{
    pgmb_random random = pgmb_random_stream(learner->options.seed, 0);
    for (size_t i = 0; i < learner->n_entries; i++)
        learner->logs[i] = pgmb_random_uniform(&random) - 1.0 / 2;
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

static pgmb_status build_learned(lesson *work, pgmb_error *err)
{
    const pgmb_model *original = work->original;
    PGMB_TRY(pgmb_model_new(&work->learned, err));
    PGMB_TRY(pgmb_model_set_name(work->learned, original->name, err));
    for (uint32_t v = 0; v < original->n_variables; v++)
        PGMB_TRY(pgmb_model_add_variable(work->learned, pgmb_model_variable_name(original, v),
                                         original->cardinalities[v],
                                         pgmb_state_list(original, v).names, err));
    size_t first = 0;
    for (uint32_t f = 0; f < original->n_factors; f++) {
        if (!work->is_fitted[f]) {
            PGMB_TRY(pgmb_model_add_factor(work->learned, &original->factors[f], err));
            continue;
        }
        PGMB_TRY(add_table(&work->learner, original->factors[f], first, work->learned, err));
        first += original->factors[f].n_entries;
    }
    for (size_t c = 0; c < original->n_cases; c++)
        PGMB_TRY(pgmb_model_add_case(work->learned, original->cases[c], err));
    return PGMB_OK;
}

static void learn_in_job(pgmb_job *job, void *context)
{
    lesson *work = context;
    pgmb_learner *learner = &work->learner;
    learner->job = job;
    const pgmb_model *original = work->original;
    if (original->total.entries > PGMB_MAX_STORED_ENTRIES)
        pgmb_job_fail(job, PGMB_TOO_LARGE,
                      "the learned tables would have more entries than the limit of %zu",
                      PGMB_MAX_STORED_ENTRIES);
    bool is_bayesian = pgmb_is_bayesian(job, original);
    if (original->refusal && (learner->options.warm_start || !is_bayesian))
        pgmb_job_fail(job, PGMB_ERROR, "%s", original->refusal);
    if (is_bayesian && learner->options.l2 > 0)
        pgmb_job_fail(job, PGMB_ERROR, "a Bayesian network takes a prior, not an L2 penalty");
    if (!is_bayesian && learner->options.prior > 0)
        pgmb_job_fail(job, PGMB_ERROR,
                      "a model that is not a Bayesian network takes an L2 penalty, not a prior");

    choose_factors(work, is_bayesian);
    lay_out_tables(learner);
    pgmb_collect_statistics(learner, work->samples);
    if (learner->data.n_partial > 0 && !learner->options.warm_start)
        break_symmetry(learner);
    if (is_bayesian)
        pgmb_learn_bayesian(learner);
    else
        pgmb_learn_markov(learner);

    pgmb_status status = build_learned(work, &job->error);
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
}

static pgmb_status settle_options(pgmb_learn_options *options, pgmb_error *err)
{
    const double largest = 1e100; /* sums and squares of it stay finite */
    const double reals[] = {options->prior, options->l2, options->tolerance};
    for (size_t i = 0; i < PGMB_COUNT(reals); i++)
        if (!(reals[i] >= 0 && reals[i] <= largest))
            return pgmb_fail(err, PGMB_ERROR, "prior, l2 and tolerance must be from 0 to %g",
                             largest);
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
