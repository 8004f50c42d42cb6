/* For the engines that pass messages: a short search from the assignment that they decoded. */
#ifndef PGMB_INFER_ENGINES_SEARCH_INCUMBENT_H
#define PGMB_INFER_ENGINES_SEARCH_INCUMBENT_H

#include "infer/bounds/decode.h"
#include "infer/core/allowance.h"

/* Returns an upper bound on the graph's values. Fails the job if it shows that all of them have a
 * zero. */
double pgmb_improve_incumbent(pgmb_job *job, const pgmb_log_graph *graph, pgmb_allowance *allowance,
                              pgmb_incumbent *best);

/* If the incumbent has a zero, searches for one that has none, for up to about a second. */
void pgmb_mend_incumbent(pgmb_job *job, const pgmb_log_graph *graph, pgmb_incumbent *best);

#endif
