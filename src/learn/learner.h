/* Fitting tables to samples: what the methods share.
 *
 * Learning is one inference job, so it takes its memory from the job and fails by unwinding. Arrays
 * "per entry" have the entries of factor 0, then of factor 1, and so on. */
#ifndef PGMB_LEARN_LEARNER_H
#define PGMB_LEARN_LEARNER_H

#include "infer/core/job.h"
#include "infer/core/sample_counts.h"

/* The samples, reduced to all that the likelihood needs. */
typedef struct pgmb_statistics {
    double n_samples; /* that have at least one value, each counted by its weight */
    size_t n_rows;    /* the same, each counted once */
    pgmb_sample_counts tally;
} pgmb_statistics;

typedef struct pgmb_learner {
    pgmb_job *job;
    pgmb_learn_options options; /* with the defaults filled in */
    pgmb_statistics data;
    pgmb_learn_report report;

    pgmb_model model;       /* the factors that the samples bear on; its tables are `logs` */
    const bool *is_ignored; /* per variable: in none of those, and in no sample */
    uint32_t *owners;       /* per factor: the first of those that it is tied to */
    size_t *first_entries;  /* per factor; tied ones have the same entries */
    size_t n_entries;
    size_t n_untied_entries;    /* of all factors, as inference counts them */
    const double *own_logs;     /* per entry: the model's own tables if they are used, or NULL */
    const double *prior_counts; /* per entry */
    double *logs;               /* per entry: the start, and then the current estimate */
    double *values; /* per entry: the result, where a method has it more exactly than as logs */
} pgmb_learner;

static inline double pgmb_sample_weight(const pgmb_learner *learner, size_t sample)
{
    return learner->options.weights ? learner->options.weights[sample] : 1;
}

/* Per factor, the first that shares its table; or without `ties`, itself. */
const uint32_t *pgmb_tie_factors(pgmb_job *job, const pgmb_model *model, bool ties);

/* The steps before a method runs, in order. The first needs the model and its owners. */
void pgmb_lay_out_parameters(pgmb_learner *learner);
void pgmb_collect_statistics(pgmb_learner *learner, pgmb_samples samples);
void pgmb_set_prior(pgmb_learner *learner);
void pgmb_choose_start(pgmb_learner *learner);

/* Adds a number for each entry of each factor in turn to a sum per entry. */
void pgmb_add_tied(const pgmb_learner *learner, const double *untied, double *sums);

/* Writes per entry how many of so many samples from the current estimate would be expected to
 * select it, and returns log Z. */
double pgmb_model_counts(pgmb_learner *learner, double n_samples, double *counts);

/* The sum of the prior's counts times the current logs. */
double pgmb_log_prior(const pgmb_learner *learner);

/* Writes per entry how many samples are expected to select it, and returns the sum over the samples
 * of the log of their unnormalised probability. */
double pgmb_expected_counts(pgmb_learner *learner, double *expected);

/* Counts an iteration and shows the report. False if it is time to stop. */
bool pgmb_learner_advance(pgmb_learner *learner);

void pgmb_learn_bayesian(pgmb_learner *learner);
void pgmb_learn_markov(pgmb_learner *learner);

#endif
