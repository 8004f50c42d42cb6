/* Lower bounds on log Z. For any distribution, the expected log of the tables plus the entropy is
 * one. Here a `field` makes the variables independent, with a probability per state. */
#ifndef PGMB_INFER_BOUNDS_MEANFIELD_H
#define PGMB_INFER_BOUNDS_MEANFIELD_H

#include "infer/bounds/graph.h"
#include "infer/core/allowance.h"

/* Improves a field, one variable at a time, while that gains and the allowance lasts. Returns its
 * proven bound, with the graph's constant: -inf if the field gives weight to a zero. */
double pgmb_mean_field(pgmb_job *job, const pgmb_log_graph *graph, pgmb_allowance *allowance,
                       double *field);

/* A higher bound from a field whose own is finite: only the variables flagged in `is_cut` follow
 * it, and the exact engine sums over the rest. It fails the job if those are too large. */
double pgmb_cut_mean_field(pgmb_job *job, const pgmb_log_graph *graph, const bool *is_cut,
                           const double *field);

#endif
