/* The passes of weighted mini-bucket elimination (Liu and Ihler).
 *
 * By Hölder's inequality, a sum of products is at most the product of power sums whose weights add
 * up to 1. That holds for any weights, and however the variable's unary table is shared among the
 * mini-buckets, so both are tuned to tighten the bound. */
#ifndef PGMB_INFER_BOUNDS_PASSES_H
#define PGMB_INFER_BOUNDS_PASSES_H

#include "infer/bounds/buckets.h"
#include "infer/bounds/decode.h"

/* Plans mini-buckets for about `work` (see pgmb_plan_buckets), with equal weights or to maximise.
 * Their messages are in the job's block. */
pgmb_buckets pgmb_prepare_buckets(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                                  double work, bool maximise);

/* Eliminates the variables, first making each one's mini-buckets agree about it. Returns a proven
 * upper bound on log Z or the MAP value, with the graph's constant. Fails the job as impossible if
 * the bound is zero. */
double pgmb_pass_forwards(pgmb_job *job, const pgmb_buckets *buckets);

/* After a forward pass of sums: writes the relaxed model's marginal per state, and improves the
 * weights for the next. */
void pgmb_pass_backwards(pgmb_job *job, const pgmb_buckets *buckets, double *marginals);

/* After a forward pass of maxima: prefers the states that its messages do. */
pgmb_guide pgmb_bucket_guide(pgmb_job *job, const pgmb_buckets *buckets);

#endif
