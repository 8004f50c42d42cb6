/* A network with costs shifted between its tables, its variables and its constant. That changes no
 * assignment's cost. A table's shifted cost is its own less a shift for each of its states. */
#ifndef PGMB_INFER_BOUNDS_COSTS_SHIFTED_H
#define PGMB_INFER_BOUNDS_COSTS_SHIFTED_H

#include "infer/bounds/costs/network.h"

typedef struct pgmb_shifted {
    const pgmb_cost_network *network;
    double constant;
    double *unary;  /* per state; infinite once it is removed */
    double *shifts; /* per link and state, always finite; NULL for none */
    double *room;   /* for pgmb_least_costs */
} pgmb_shifted;

/* With its own unary costs and shifts, for a linked network. */
pgmb_shifted pgmb_shifted_of(pgmb_job *job, const pgmb_cost_network *network);

/* A view of the network with no costs shifted, which must not be written to. */
static inline pgmb_shifted pgmb_unshifted(const pgmb_cost_network *network)
{
    return (pgmb_shifted){network, network->constant, .unary = network->unary};
}

static inline double *pgmb_unary_of(const pgmb_shifted *shifted, uint32_t variable)
{
    return shifted->unary + shifted->network->first_state[variable];
}

/* For each state of one axis, the least shifted cost of a table over the states that the other axes
 * have left. Those whose bit is set in `with_unary` add their unary costs. */
void pgmb_least_costs(const pgmb_shifted *shifted, const pgmb_cost_table *table, uint32_t axis,
                      uint64_t with_unary, double *least);

/* The least of a[i] + b[i], in two running minima, since each waits for the one before. */
static inline double pgmb_least_sum(const double *a, const double *b, size_t count)
{
    double even = INFINITY;
    double odd = a[count - 1] + b[count - 1];
    for (size_t i = 0; i + 1 < count; i += 2) {
        even = PGMB_MIN(even, a[i] + b[i]);
        odd = PGMB_MIN(odd, a[i + 1] + b[i + 1]);
    }
    return PGMB_MIN(even, odd);
}

#endif
