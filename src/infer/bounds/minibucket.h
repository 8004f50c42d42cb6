/* The arithmetic of one mini-bucket. Its table, the sum of its shift and its inputs, is never
 * stored: each of these works it out again, a tile at a time. All the logs are at most 0. */
#ifndef PGMB_INFER_BOUNDS_MINIBUCKET_H
#define PGMB_INFER_BOUNDS_MINIBUCKET_H

#include "infer/bounds/buckets.h"

/* Writes the message, weight * log(the sum over the variable of exp(table / weight)), less its
 * largest entry, which is kept as `taken`. Every entry is rounded up. */
void pgmb_minibucket_eliminate(pgmb_job *job, const pgmb_log_graph *graph, pgmb_minibucket *part);

/* Writes weight * the log of its unnormalised belief in each state of its variable, or for weight 0
 * its max-marginal. The belief is the message's marginal, times the table over the last message. */
void pgmb_minibucket_believe(pgmb_job *job, const pgmb_log_graph *graph,
                             const pgmb_minibucket *part, double *logs);

/* From its message's marginal, writes those of the messages among its inputs, sets its entropy, and
 * adds its variable's marginal, times its weight, to `probabilities`. */
void pgmb_minibucket_distribute(pgmb_job *job, const pgmb_log_graph *graph, pgmb_minibucket *part,
                                double *probabilities);

#endif
