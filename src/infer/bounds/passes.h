/* The passes of weighted mini-bucket elimination (Liu and Ihler).
 *
 * By Hölder's inequality, a sum of products is at most the product of power sums whose weights add
 * up to 1. That holds for any weights, and however the variable's unary table is shared among the
 * mini-buckets, so both are tuned to tighten the bound. */
#ifndef PGMB_INFER_BOUNDS_PASSES_H
#define PGMB_INFER_BOUNDS_PASSES_H

#include "infer/bounds/buckets.h"
#include "infer/bounds/decode.h"
#include "infer/core/allowance.h"

enum {
    PGMB_SUM_ENTRY_BYTES = 2 * sizeof(double) /* of a message and its marginal */
};

/* Plans mini-buckets for about `work` (see pgmb_plan_buckets), with equal weights or to maximise.
 * Their messages are in the job's block. */
pgmb_buckets pgmb_prepare_buckets(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                                  double work, bool maximise);

/* The same for a plan that is made. Returns so many spare bytes of the block, from a cache line. */
void *pgmb_lay_out_buckets(pgmb_job *job, const pgmb_buckets *buckets, bool maximise,
                           size_t spare_bytes);

/* Eliminates the variables, first making each one's mini-buckets agree about it. Returns a proven
 * upper bound on log Z or the MAP value, with the graph's constant. Fails the job as impossible if
 * the bound is zero. */
double pgmb_pass_forwards(pgmb_job *job, const pgmb_buckets *buckets);

/* After a forward pass of sums: writes the relaxed model's marginal per state. It passes over any
 * variables flagged in `is_given`, whose marginals and those of their inputs the caller has set. */
void pgmb_pass_backwards(pgmb_job *job, const pgmb_buckets *buckets, const bool *is_given,
                         double *marginals);

/* What a pass of sums each way costs. */
double pgmb_pass_ticks(const pgmb_buckets *buckets);

/* Passes of sums each way, which tune the weights: at least one, and more while they gain and the
 * allowance lasts. Returns the least bound, and writes the marginals of the last pass. */
double pgmb_tighten_buckets(pgmb_job *job, const pgmb_buckets *buckets, pgmb_allowance *allowance,
                            double *marginals);

/* After a forward pass: prefers the states that its messages do. */
pgmb_guide pgmb_bucket_guide(pgmb_job *job, const pgmb_buckets *buckets);

#endif
