/* Adding up errors against a reference. */
#ifndef PGMB_ANALYSIS_ERRORS_H
#define PGMB_ANALYSIS_ERRORS_H

#include "model/answer.h"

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

void pgmb_errors_add(pgmb_errors *total, const pgmb_errors *more);
/* Both are absent without any distribution. */
pgmb_real pgmb_mean_error(const pgmb_errors *errors);
pgmb_real pgmb_mean_hellinger(const pgmb_errors *errors);

/* Keeps the largest of the numbers that it is given. */
void pgmb_raise_to(pgmb_real *largest, double value);

#endif
