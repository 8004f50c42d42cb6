/* The form of a model that messages are passed on: tables of logs over the states that are left.
 *
 * Every variable has two states or more, and every table has been shifted so that its largest entry
 * is 0. A graph is scratch memory, and read-only once built. */
#ifndef PGMB_INFER_BOUNDS_GRAPH_H
#define PGMB_INFER_BOUNDS_GRAPH_H

#include "base/inline.h"
#include "infer/core/indexing.h"
#include "infer/reduce/simplify.h"

/* Bounds the relative error of a few roundings, a logarithm or an exponential among them. */
#define PGMB_ROUNDING 0x1p-50

enum {
    PGMB_MOST_AXES = 64 /* of any table that fits in memory, as each has two states or more */
};

/* An edge joins a factor to one variable of its scope. */
typedef struct pgmb_factor_edge {
    size_t message; /* where its values start in an array with a value per edge and state */
    uint32_t factor;
    uint32_t axis;
} pgmb_factor_edge;

typedef struct pgmb_log_graph {
    /* The first n_joint factors have two variables or more. After them is one per variable. */
    pgmb_model model;
    uint32_t n_joint;
    double *unary;       /* those last tables, one after another */
    double log_constant; /* what the shifts and the fixed variables took out */
    double log_rounding; /* bounds the error in log_constant, and what shifting added to tables */
    double log_raised;   /* bounds what rounding the unary tables up has added to log_constant */
    size_t *state_offsets;
    size_t n_states;

    /* Edges are listed factor by factor, for the first n_joint; one more marks the end. */
    pgmb_factor_edge *edges;
    uint32_t *first_edges; /* per factor, and after them the number of edges */
    pgmb_index_rows edges_of_variable;
    size_t n_messages;    /* the sum of the edges' cardinalities */
    size_t largest_table; /* in entries */
    size_t most_states;   /* of one variable, or of one factor's variables together */
    double sweep_work;    /* entries read in working out a message on every edge */
    double bytes;         /* that it and the messages on it take */
    bool *has_zero;       /* per factor */
    uint32_t *order;      /* the variables, breadth first */
    bool is_forest;

    /* The way back to the model that it came from, the reduction's source. */
    pgmb_reduction reduction;
    uint32_t *renamed; /* per variable of the source: its index here, or PGMB_NONE */
} pgmb_log_graph;

/* The reduction must be a full one, so that every state has an entry that is not zero in each of
 * its tables. Fails the job as too large if messages on the graph would not fit in memory. */
pgmb_log_graph pgmb_log_graph_of(pgmb_job *job, pgmb_reduction reduction);

/* The same in two steps. Between them, the first n_joint factors still have the reduction's tables,
 * values or logs and not shifted, and `has_zero` is not set. */
pgmb_log_graph pgmb_outline_graph(pgmb_job *job, pgmb_reduction reduction);
void pgmb_take_logs(pgmb_job *job, pgmb_log_graph *graph);

/* Writes a state per variable of the source. */
void pgmb_lift_assignment(const pgmb_log_graph *graph, const uint32_t *assignment,
                          uint32_t *lifted);

/* From a value per state, a kept row per variable of the source, with the given values for a
 * variable's only state and for the states that were removed. */
pgmb_real_rows pgmb_lift_values(pgmb_job *job, const pgmb_log_graph *graph, const double *values,
                                double only, double removed);

static inline size_t pgmb_message_offset(const pgmb_log_graph *graph, uint32_t factor,
                                         uint32_t axis)
{
    return graph->edges[graph->first_edges[factor] + axis].message;
}

/* Shifts logs so that the largest is 0, and returns what it was; unless all are -inf. */
static inline double pgmb_remove_peak(double *logs, size_t count)
{
    double peak = pgmb_largest(logs, count);
    if (peak > -INFINITY)
        for (size_t i = 0; i < count; i++)
            logs[i] -= peak;
    return peak;
}

/* The log of the sum of two values, from their logs. */
static inline double pgmb_log_add(double a, double b)
{
    double larger = a > b ? a : b;
    return larger == -INFINITY ? larger : larger + log1p(exp(-fabs(a - b)));
}

/* Scales values to add up to 1; unless all are 0. Returns what they added up to. */
static inline double pgmb_normalise(double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    for (size_t i = 0; total > 0 && i < count; i++)
        values[i] /= total;
    return total;
}

#endif
