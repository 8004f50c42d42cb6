/* Between models and cost function networks. */
#ifndef PGMB_INFER_BOUNDS_COSTS_CONVERT_H
#define PGMB_INFER_BOUNDS_COSTS_CONVERT_H

#include "infer/bounds/costs/network.h"

/* A model's log value is at most `peak - cost / scale`, and short of it only by rounding. */
typedef struct pgmb_cost_scale {
    double peak;
    double scale;
    double rounding; /* adding this to a log that was worked out from a cost makes it a bound */
    double granule;  /* every finite cost is a multiple of it */
    double limit;    /* every assignment that is wanted costs less */
} pgmb_cost_scale;

/* The network of a model, with its variables and states, not yet linked. Only assignments worth at
 * least `least_log_value` are wanted; the nearer that is to the best, the finer the costs. Fails
 * the job as too large if searching the network would not fit in memory. */
pgmb_cost_network *pgmb_network_of(pgmb_job *job, const pgmb_model *model, double least_log_value,
                                   pgmb_cost_scale *scale);

static inline double pgmb_log_of_cost(const pgmb_cost_scale *scale, double cost)
{
    return scale->peak - cost / scale->scale;
}

/* The variables and scopes of a network as a model, for a planner. */
pgmb_model pgmb_outline_of_network(pgmb_job *job, const pgmb_cost_network *network);

/* The same with tables, whose logs are the costs divided by `-scale`, less the constant. */
pgmb_model pgmb_model_of_network(pgmb_job *job, const pgmb_cost_network *network, double scale);

#endif
