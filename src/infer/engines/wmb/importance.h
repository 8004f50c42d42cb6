/* Better estimates than the bound, by importance sampling from the mini-buckets (Liu, Fisher and
 * Ihler). */
#ifndef PGMB_INFER_ENGINES_WMB_IMPORTANCE_H
#define PGMB_INFER_ENGINES_WMB_IMPORTANCE_H

#include "infer/bounds/buckets.h"

/* After a forward pass of sums, draws samples from the request's seed for about `work` table
 * look-ups. Returns an estimate of log Z, or NaN if every sample had a zero, and moves the
 * marginals (one per state) towards the samples' as far as their effective number warrants. */
double pgmb_estimate_by_sampling(pgmb_job *job, const pgmb_buckets *buckets, double work,
                                 double bound, double *marginals);

#endif
