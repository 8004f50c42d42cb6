/* A network's pairs as a graph to be cut in two.
 *
 * Each variable's states are split into one state and the rest, which are the two sides of the cut.
 * An edge wants its ends together or apart, and costs its weight if it is denied. One more node,
 * the anchor, stands on the side of the single states, and its edges hold the unary costs. No
 * assignment costs less than its cut, and where all tables are pairs of two states it is equal. */
#ifndef PGMB_INFER_BOUNDS_COSTS_CUT_H
#define PGMB_INFER_BOUNDS_COSTS_CUT_H

#include "infer/bounds/costs/network.h"

typedef struct pgmb_cut_edge {
    uint32_t ends[2];
    uint32_t table; /* or PGMB_NONE for an edge of the anchor */
    bool wants_apart;
    double weight;
} pgmb_cut_edge;

typedef struct pgmb_cut_graph {
    const pgmb_cost_network *network;
    const uint32_t *singled; /* per variable: the state that has a side to itself */
    uint32_t anchor;         /* the last node */
    pgmb_cut_edge *edges;
    uint32_t n_edges;
    pgmb_index_rows ends_at; /* per node: 2 * edge + end */
    double constant;
    double magnitude; /* of all that was added up */
} pgmb_cut_graph;

/* Costs are capped at the limit. */
pgmb_cut_graph pgmb_cut_graph_of(pgmb_job *job, const pgmb_cost_network *network,
                                 const uint32_t *singled, double limit);

/* In a copy of the network, forbids whatever puts an edge's ends apart, or together. */
void pgmb_forbid_in_cut(pgmb_job *job, const pgmb_cut_graph *graph, uint32_t edge, bool apart,
                        pgmb_cost_network *copy);

#endif
