/* A bound past the local one, from frustrated cycles.
 *
 * Every cut denies an edge of each cycle in which an odd number of edges want their ends apart. So
 * if such cycles carry loads that together stay within each edge's weight, their sum is a lower
 * bound. The best loads solve the dual of the linear program of cycle inequalities (Barahona and
 * Mahjoub), which is approached here by a proximal method, one cycle at a time. */
#ifndef PGMB_INFER_BOUNDS_COSTS_CYCLES_H
#define PGMB_INFER_BOUNDS_COSTS_CYCLES_H

#include "infer/bounds/costs/cut.h"
#include "infer/core/allowance.h"

typedef struct pgmb_cycle {
    uint32_t first; /* of its edges, in the packing's list */
    uint32_t length;
    double load;
} pgmb_cycle;

/* Weights and loads are in units of `unit`. */
typedef struct pgmb_packing {
    pgmb_job *job;
    pgmb_cut_graph graph;
    double unit;
    double *denials; /* per edge: how far the linear program denies it, before clipping to [0, 1] */
    double *centres; /* per edge: the denial that the proximal term pulls towards */
    double stiffness; /* how far a unit of load moves a denial */
    uint32_t n_rounds;

    pgmb_cycle *cycles;
    uint32_t n_cycles;
    uint32_t *members; /* the cycles' edges */
    uint32_t n_members;
    uint32_t most_members;
    struct pgmb_cycle_finder *finder;

    /* The best so far. A cut costs at least `bound`, plus the positive slack of each edge that it
     * denies, and the size of the negative slack of each that it grants. */
    double bound;
    double *slacks;
} pgmb_packing;

static inline double pgmb_denial(const pgmb_packing *packing, uint32_t edge)
{
    double denial = packing->denials[edge];
    denial = PGMB_MAX(denial, 0.0);
    return PGMB_MIN(denial, 1.0);
}

pgmb_packing pgmb_packing_of(pgmb_job *job, pgmb_cut_graph graph);

/* Adds cycles and adjusts their loads, for one round. */
void pgmb_pack_cycles(pgmb_packing *packing, pgmb_allowance *allowance);

/* A copy of the network, without the assignments that one edge shows to cost at least `margin` more
 * than the bound. */
pgmb_cost_network *pgmb_without_costly_cuts(const pgmb_packing *packing, double margin);

/* Room for finding cycles. */
struct pgmb_cycle_finder *pgmb_cycle_finder_of(pgmb_job *job, const pgmb_cut_graph *graph);

/* Adds frustrated cycles whose denials add up to less than 1, with no load. Returns its ticks. */
double pgmb_find_cycles(pgmb_packing *packing);

#endif
