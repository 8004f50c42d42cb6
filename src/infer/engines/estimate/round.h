/* A round of improving an estimate, with mini-buckets as wide as its allowance affords. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_ROUND_H
#define PGMB_INFER_ENGINES_ESTIMATE_ROUND_H

#include "infer/engines/estimate/estimate.h"

/* The least allowance that a round is worth starting with; infinite if none fits in memory. */
double pgmb_round_least_ticks(const pgmb_job *job, const pgmb_log_graph *graph);

void pgmb_run_round(pgmb_job *job, pgmb_estimate *estimate, pgmb_allowance *allowance);

#endif
