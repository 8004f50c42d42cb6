/* The best that is known so far of one task: a value, proven bounds, and for a maximum its
 * assignment. It lives with the answers, so it outlasts a body that the deadline cuts short. */
#ifndef PGMB_INFER_CORE_BEST_H
#define PGMB_INFER_CORE_BEST_H

#include "infer/core/job.h"

#define PGMB_NONE_FOUND_MESSAGE "no assignment of non-zero probability was found"

enum {
    PGMB_TRACE_COLUMNS = 4, /* seconds, value, lower bound, upper bound */
    PGMB_MOST_TRACE_ROWS = 100
};

/* All values are logs of the whole model. */
typedef struct pgmb_best {
    double value; /* an estimate of a sum, or that of the assignment; -inf while there is none */
    double lower;
    double upper;
    uint32_t *assignment; /* at first every state is 0 */
    size_t n_variables;

    double started;
    double *trace;
    size_t n_rows;
} pgmb_best;

/* What may lie between a proven value and its bound: half of what `ok` promises of a log. */
double pgmb_log_tolerance(double log_value);

/* Knowing nothing. A sum has no variables. */
pgmb_best *pgmb_best_new(pgmb_job *job, size_t n_variables);

/* Keeps an assignment, with its true value, unless that is worse. Returns whether it is better. */
bool pgmb_best_offer(pgmb_best *best, const uint32_t *assignment, double value);

/* Replaces the estimate of a sum. It is kept within the bounds, now and as they tighten. */
void pgmb_best_estimate(pgmb_best *best, double value);

/* Keeps whichever of these proven bounds is tighter. */
void pgmb_best_bound(pgmb_best *best, double lower, double upper);

/* A row for each improvement, thinned evenly over the logarithm of time. */
pgmb_real_rows pgmb_best_trace(pgmb_job *job, const pgmb_best *best);

#endif
