/* Bayesian networks: each row of a table is its counts, normalised. Where values are missing the
 * counts are expected under the last estimate, which is expectation-maximisation (EM). */
#include "learn/learner.h"
#include "model/conditional.h"

#include <math.h>
#include <string.h>

/* EM drives some probabilities towards zero. Below this they change no sum, but their products
 * would underflow, and send inference down its slow path. */
#define LEAST_ESTIMATE 1e-18

enum {
    REACH_GROWTH = 4
};

/* Makes a row of logs a distribution; one of nothing but zeros becomes uniform. */
static void normalize_logs(double *logs, double *values, size_t length)
{
    double largest = -INFINITY;
    for (size_t s = 0; s < length; s++)
        largest = fmax(largest, logs[s]);
    double total = 0;
    for (size_t s = 0; s < length; s++) {
        logs[s] = largest == -INFINITY ? 0 : logs[s] - largest;
        total += exp(logs[s]);
    }
    for (size_t s = 0; s < length; s++) {
        logs[s] -= log(total);
        values[s] = exp(logs[s]);
    }
}

/* Returns the largest change. A row that no sample reaches stays as the model had it, if its tables
 * are used, and is otherwise uniform. */
static double normalize_counts(pgmb_learner *learner, const double *counts, size_t first,
                               size_t length)
{
    double *logs = learner->logs;
    const double *prior = learner->prior_counts;
    double total = 0;
    for (size_t i = first; i < first + length; i++)
        if (logs[i] > -INFINITY)
            total += counts[i] + prior[i];
    if (total == 0 && learner->options.warm_start)
        return 0;

    double change = 0;
    for (size_t i = first; i < first + length; i++) {
        double value = learner->own_logs ? exp(learner->own_logs[i]) : 1 / (double)length;
        if (total > 0)
            value = logs[i] > -INFINITY ? (counts[i] + prior[i]) / total : 0;
        if (value > 0 && learner->report.method == PGMB_LEARN_EM)
            value = fmax(value, LEAST_ESTIMATE);
        change = fmax(change, fabs(value - learner->values[i]));
        learner->values[i] = value;
        logs[i] = log(value);
    }
    return change;
}

/* Normalises every row of the counts or, if they are NULL, of the logs. */
static double update_tables(pgmb_learner *learner, const double *counts)
{
    const pgmb_model *model = &learner->model;
    double change = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (learner->owners[f] != f)
            continue;
        size_t length = pgmb_row_length(model, &model->factors[f]);
        size_t at = learner->first_entries[f];
        for (size_t end = at + model->factors[f].n_entries; at < end; at += length) {
            if (counts)
                change = fmax(change, normalize_counts(learner, counts, at, length));
            else
                normalize_logs(learner->logs + at, learner->values + at, length);
        }
    }
    return change;
}

/* EM creeps where much is missing. So after every two steps it leaps along the parabola through
 * three estimates, if that raises the objective: Varadhan and Roland's SQUAREM, here in logs. */
typedef struct climb {
    pgmb_learner *learner;
    double *counts;   /* expected under the current estimate */
    double *trail[3]; /* the logs of the three estimates */
    double reach;     /* the longest leap to try; 1 is plain EM */
} climb;

static bool step(climb *em)
{
    pgmb_learner *learner = em->learner;
    pgmb_learn_report *report = &learner->report;
    pgmb_job_poll(learner->job);
    double change = update_tables(learner, em->counts);
    report->residual = report->method == PGMB_LEARN_EM ? change : 0;
    report->log_likelihood = pgmb_expected_counts(learner, em->counts);
    return pgmb_learner_advance(learner);
}

static void remember(climb *em, size_t which)
{
    memcpy(em->trail[which], em->learner->logs, em->learner->n_entries * sizeof(double));
}

/* The ratio of the probabilities' speed to their acceleration. */
static double leap_length(const climb *em)
{
    double speed = 0;
    double acceleration = 0;
    for (size_t i = 0; i < em->learner->n_entries; i++) {
        double first = exp(em->trail[1][i]) - exp(em->trail[0][i]);
        double second = exp(em->trail[2][i]) - exp(em->trail[1][i]);
        speed += first * first;
        acceleration += (second - first) * (second - first);
    }
    return fmax(1, fmin(sqrt(speed / acceleration), em->reach));
}

/* Returns the log-likelihood there. A length of 1 lands on the last estimate. */
static double leap_to(climb *em, double length)
{
    pgmb_learner *learner = em->learner;
    for (size_t i = 0; i < learner->n_entries; i++) {
        double first = em->trail[1][i] - em->trail[0][i];
        double second = em->trail[2][i] - em->trail[1][i];
        double entry = em->trail[0][i] + length * (2 * first + length * (second - first));
        learner->logs[i] = entry > log(LEAST_ESTIMATE) && isfinite(entry) ? entry : em->trail[2][i];
    }
    update_tables(learner, NULL);
    return pgmb_expected_counts(learner, em->counts);
}

static void leap(climb *em)
{
    pgmb_learner *learner = em->learner;
    double objective = learner->report.log_likelihood + pgmb_log_prior(learner);
    update_tables(learner, em->counts);
    remember(em, 2);
    double length = leap_length(em);
    double log_likelihood = leap_to(em, length);
    if (length > 1 && log_likelihood + pgmb_log_prior(learner) < objective) {
        leap_to(em, 1);
        em->reach = fmax(1, length / REACH_GROWTH);
    } else if (length == em->reach) {
        em->reach *= REACH_GROWTH;
    }
}

void pgmb_learn_bayesian(pgmb_learner *learner)
{
    size_t n = learner->n_entries;
    climb em = {learner, PGMB_SCRATCH(learner->job, double, n), .reach = 1};
    learner->values = PGMB_SCRATCH(learner->job, double, n);
    learner->report.method =
        learner->data.tally.n_incomplete > 0 ? PGMB_LEARN_EM : PGMB_LEARN_COUNTING;
    update_tables(learner, NULL);
    pgmb_expected_counts(learner, em.counts);
    if (!step(&em))
        return;

    for (size_t i = 0; i < PGMB_COUNT(em.trail); i++)
        em.trail[i] = PGMB_SCRATCH(learner->job, double, n);
    do {
        remember(&em, 0);
        if (!step(&em))
            return;
        remember(&em, 1);
        leap(&em);
    } while (step(&em));
}
