/* An estimate of log Z and of the marginals, between proven bounds, that improves for as long as it
 * is allowed to. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_ESTIMATE_H
#define PGMB_INFER_ENGINES_ESTIMATE_ESTIMATE_H

#include "infer/bounds/ordering.h"
#include "infer/core/allowance.h"
#include "infer/core/best.h"
#include "infer/engines/estimate/windows.h"

/* It is scratch memory, and is fit to answer from wherever the deadline cuts its improving short.
 */
typedef struct pgmb_estimate {
    pgmb_log_graph graph;
    pgmb_best *log_z;
    double *marginals;
    pgmb_random random;
    double speed; /* under a timeout, the ticks that this machine does in a nanosecond; at most 1 */

    /* Of the samples that it rests on. The standard errors are NAN without any. */
    double sampled_ticks;
    double log_z_error;
    double marginal_error;
    bool is_erratic;

    /* The best that no sampling went into. Log Z is NAN unless belief propagation converged. */
    double *unsampled;
    double unsampled_log_z;
    double bethe;
    pgmb_windows windows;

    bool *is_impossible; /* per state, as far as is known */
    double *field;       /* that gave the best lower bound of its kind: see meanfield.h */
    double field_bound;
    pgmb_ordering ordering; /* the best so far; its width is NAN until there is one */
} pgmb_estimate;

/* The first estimate is belief propagation's. It takes a small share of the allowance, unless that
 * is too short for anything better. Any of these may fail the job as impossible. */
pgmb_estimate *pgmb_estimate_new(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                 pgmb_allowance *allowance);

/* Sets the speed from what a timed allowance has spent since then, if that is enough to tell. */
void pgmb_estimate_clock(pgmb_estimate *estimate, const pgmb_allowance *allowance, double since);

void pgmb_estimate_improve(pgmb_job *job, pgmb_estimate *estimate, pgmb_allowance *allowance);

/* Raises the lower bound from an assignment of the graph, if it has no zero. */
void pgmb_estimate_bound_from(pgmb_job *job, pgmb_estimate *estimate, const uint32_t *assignment,
                              pgmb_allowance *allowance);

/* Sets all that the answer says of the sums. */
void pgmb_estimate_answer(pgmb_job *job, const pgmb_estimate *estimate, pgmb_answer *answer);

#endif
