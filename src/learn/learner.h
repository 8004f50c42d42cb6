/* Fitting tables to samples: what the methods share.
 *
 * Learning is one inference job, so it takes its memory from the job and fails by unwinding. Arrays
 * "per entry" have the entries of factor 0, then of factor 1, and so on. */
#ifndef PGMB_LEARN_LEARNER_H
#define PGMB_LEARN_LEARNER_H

#include "infer/core/job.h"

/* The samples, reduced to all that the likelihood needs. */
typedef struct pgmb_statistics {
    double n_samples; /* that have at least one value */
    double *counts;   /* per entry, over the complete samples */
    /* The distinct incomplete samples: how often each occurs, and where first. */
    pgmb_evidence *partial;
    double *weights;
    size_t *first_sample;
    size_t n_partial;
} pgmb_statistics;

typedef struct pgmb_learner {
    pgmb_job *job;
    pgmb_learn_options options; /* with the defaults filled in */
    pgmb_statistics data;
    pgmb_learn_report report;

    pgmb_model model;       /* the factors that the samples bear on; its tables are `logs` */
    const bool *is_ignored; /* per variable: in none of those, and in no sample */
    size_t n_entries;
    double *logs;   /* per entry: the start, and then the current estimate */
    double *values; /* per entry: the result, where a method has it more exactly than as logs */
} pgmb_learner;

void pgmb_collect_statistics(pgmb_learner *learner, pgmb_samples samples);

/* Writes per entry how many samples are expected to select it, and returns the sum over the samples
 * of the log of their unnormalised probability. */
double pgmb_expected_counts(pgmb_learner *learner, double *expected);

/* Counts an iteration and shows the report. False if it is time to stop. */
bool pgmb_learner_advance(pgmb_learner *learner);

void pgmb_learn_bayesian(pgmb_learner *learner);
void pgmb_learn_markov(pgmb_learner *learner);

#endif
