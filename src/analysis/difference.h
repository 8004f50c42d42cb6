/* How far an answer is from what is expected of it. */
#ifndef PGMB_ANALYSIS_DIFFERENCE_H
#define PGMB_ANALYSIS_DIFFERENCE_H

#include "analysis/model_finder.h"
#include "analysis/reference.h"

/* In order of gravity: of a model's cases, the gravest counts. */
typedef enum pgmb_outcome {
    PGMB_UNANSWERED, /* on both sides */
    PGMB_AGREE,
    PGMB_MISSING, /* only one side has an answer */
    PGMB_DISAGREE,
    PGMB_N_OUTCOMES
} pgmb_outcome;

/* Absolute errors, over any number of cases. Zeroed, it has none. */
typedef struct pgmb_errors {
    pgmb_real largest; /* of a probability */
    double sum;        /* over the probabilities */
    size_t n_probabilities;
    double hellinger_sum; /* over the distributions */
    size_t n_distributions;
    pgmb_real log_z;     /* the largest */
    pgmb_real map_value; /* the largest, in logs; marginal MAP included */
} pgmb_errors;

typedef struct pgmb_difference {
    pgmb_outcome outcome;
    pgmb_errors errors;
    char note[PGMB_MESSAGE_SIZE]; /* the first cause of the outcome, and what was assumed */
} pgmb_difference;

/* `tolerance` is relative above 1. If absent, it is 1e-9 plus the rounding of a solver's files. */
void pgmb_difference_measure(const pgmb_record *record, const pgmb_expected *expected,
                             pgmb_real tolerance, pgmb_model_finder *finder,
                             pgmb_difference *difference);

void pgmb_errors_add(pgmb_errors *total, const pgmb_errors *more);

#endif
