/* Marginal MAP by summing first.
 *
 * Sums and maxima do not commute, so all the sums come first. The hidden variables (neither queried
 * nor fixed) fall into connected components, and summing one out leaves a table over its border:
 * the query variables next to it. What remains is an ordinary MAP problem. */
#ifndef PGMB_INFER_ENGINES_EXACT_SUMMATION_H
#define PGMB_INFER_ENGINES_EXACT_SUMMATION_H

#include "infer/core/allowance.h"

/* All of it is scratch memory of the job. */
typedef struct pgmb_mixed_model {
    pgmb_model model;
    pgmb_evidence evidence;
    bool *is_hidden; /* per variable */
} pgmb_mixed_model;

/* For the request's query, without barren variables. */
pgmb_mixed_model pgmb_mixed_model_of(pgmb_job *job, const pgmb_model *model,
                                     pgmb_evidence evidence);

/* The entries of all the tables that summing would leave. */
double pgmb_border_entries(pgmb_job *job, const pgmb_mixed_model *mixed);

/* Sums out the components whose tables have at most so many entries. Their variables are left with
 * one state, and no longer hidden. With an allowance, it passes over those that it cannot afford.
 */
pgmb_mixed_model pgmb_sum_out(pgmb_job *job, const pgmb_mixed_model *mixed, double most_entries,
                              pgmb_allowance *allowance);

/* Writes a state per variable, of which the hidden ones mean nothing, and returns the log value. */
double pgmb_mmap_by_summing(pgmb_job *job, const pgmb_mixed_model *mixed, uint32_t *assignment);

#endif
