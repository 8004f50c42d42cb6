/* Markov networks: L-BFGS on the log-potentials. It minimises, per sample,
 *
 *     log Z - (sum over samples of log Z(sample)) / N + l2 / 2N * (sum of squared logs),
 *
 * whose derivative by an entry is its probability under the model less its frequency in the data.
 * The model's own tables, as a prior, count as further complete samples.
 */
#include "base/sum.h"
#include "learn/learner.h"

#include <lbfgs.h>
#include <string.h>

enum {
    REMEMBERED_STEPS = 20
};

/* The optimiser moves x, where log entry i is start[i] + scales[i] * x[i]. */
typedef struct descent {
    pgmb_learner *learner;
    double *start;
    double *scales;
    double *expected;

    const double *x;
    double *gradient;
    double objective;
    pgmb_status status; /* of the first evaluation that failed */
    bool is_stopped;
} descent;

static void evaluate_in_job(pgmb_job *job, void *context)
{
    descent *fit = context;
    pgmb_learner *learner = fit->learner;
    double n_samples = learner->data.n_samples + learner->options.prior_weight;
    double l2 = learner->options.l2;
    pgmb_job_poll(job);
    for (size_t i = 0; i < learner->n_entries; i++)
        learner->logs[i] = fit->start[i] + fit->scales[i] * fit->x[i];

    double log_weight = pgmb_expected_counts(learner, fit->expected);
    double log_z = pgmb_model_counts(learner, n_samples, fit->gradient);

    pgmb_sum squares = {0};
    double residual = 0;
    for (size_t i = 0; i < learner->n_entries; i++) {
        double entry = learner->logs[i] > -INFINITY ? learner->logs[i] : 0;
        double count = fit->expected[i] + learner->prior_counts[i];
        double slope = (fit->gradient[i] - count + l2 * entry) / n_samples;
        pgmb_sum_add(&squares, entry * entry);
        residual = fmax(residual, fabs(slope));
        fit->gradient[i] = slope * fit->scales[i];
    }
    learner->report.residual = residual;
    learner->report.log_likelihood = log_weight - learner->data.n_samples * log_z;
    double log_prior = pgmb_log_prior(learner) - learner->options.prior_weight * log_z -
                       l2 / 2 * pgmb_sum_value(squares);
    fit->objective = -(learner->report.log_likelihood + log_prior) / n_samples;
}

/* A failure must not unwind through liblbfgs, which would leak. It sees a flat function instead,
 * and gives up. */
static double evaluate(void *context, const double *x, double *gradient, int n, double step)
{
    (void)step;
    descent *fit = context;
    fit->x = x;
    fit->gradient = gradient;
    if (fit->status == PGMB_OK)
        fit->status = pgmb_job_run(fit->learner->job, evaluate_in_job, fit);
    if (fit->status != PGMB_OK)
        memset(gradient, 0, (size_t)n * sizeof *gradient);
    return fit->objective;
}

static int after_iteration(void *context, const double *x, const double *gradient, double objective,
                           double x_norm, double gradient_norm, double step, int n, int iteration,
                           int n_evaluations)
{
    (void)x, (void)gradient, (void)objective, (void)x_norm, (void)gradient_norm;
    (void)step, (void)n, (void)iteration, (void)n_evaluations;
    descent *fit = context;
    fit->is_stopped = fit->status != PGMB_OK || !pgmb_learner_advance(fit->learner);
    return fit->is_stopped;
}

/* Without a penalty, an entry that no complete sample selects has its maximum at zero, and the
 * curvature along any other is about its frequency; scaling by that saves most iterations. */
static void choose_coordinates(descent *fit)
{
    pgmb_learner *learner = fit->learner;
    const pgmb_statistics *data = &learner->data;
    bool is_plain = learner->options.l2 == 0 && data->tally.n_incomplete == 0;
    double n_samples = data->n_samples + learner->options.prior_weight;
    /* With weights, the count of one typical sample is not 1. */
    double one_sample = data->n_samples / (double)data->n_rows;
    for (size_t i = 0; i < learner->n_entries; i++) {
        double count = data->tally.counts[i] + learner->prior_counts[i];
        fit->start[i] = is_plain && count == 0 ? -INFINITY : learner->logs[i];
        fit->scales[i] = is_plain ? sqrt(n_samples / (count + one_sample)) : 1;
    }
}

/* A line search that rounding defeats ends liblbfgs's run; a fresh one often gets further. */
static void descend(descent *fit, double *x, double *gradient)
{
    pgmb_learner *learner = fit->learner;
    int n = (int)learner->n_entries;
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = REMEMBERED_STEPS;
    parameters.epsilon = 0; /* after_iteration decides */

    for (double before = INFINITY; !fit->is_stopped;) {
        double objective = evaluate(fit, x, gradient, n, 0);
        if (fit->status != PGMB_OK || learner->report.residual <= learner->options.tolerance ||
            objective >= before)
            return;
        before = objective;
        if (lbfgs(n, x, NULL, evaluate, after_iteration, fit, &parameters) == LBFGSERR_OUTOFMEMORY)
            fit->status = pgmb_fail_memory(&learner->job->error);
    }
}

void pgmb_learn_markov(pgmb_learner *learner)
{
    pgmb_job *job = learner->job;
    size_t n = learner->n_entries;
    learner->report.method = PGMB_LEARN_LBFGS;
    descent fit = {learner, .start = PGMB_SCRATCH(job, double, n),
                   .scales = PGMB_SCRATCH(job, double, n),
                   .expected = PGMB_SCRATCH(job, double, n)};
    double *gradient = PGMB_SCRATCH(job, double, n);
    choose_coordinates(&fit);

    double *x = lbfgs_malloc((int)n + 1);
    if (!x)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    memset(x, 0, n * sizeof *x);
    descend(&fit, x, gradient);
    lbfgs_free(x);
    if (fit.status != PGMB_OK)
        pgmb_job_unwind(job, fit.status);
}
