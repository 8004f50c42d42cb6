/* The order in which mini-buckets eliminate a graph's variables. */
#ifndef PGMB_INFER_BOUNDS_ORDERING_H
#define PGMB_INFER_BOUNDS_ORDERING_H

#include "base/random.h"
#include "infer/bounds/graph.h"

typedef struct pgmb_ordering {
    uint32_t *order;
    /* Of the entries of the largest clique, if no bucket is split; a guess if that is past 2^64. */
    double log2_largest;
} pgmb_ordering;

/* By minimum fill; or on a large graph by minimum degree, which bounds Z nearly as well and takes
 * about linear time at any width. The outline of a graph will do. */
pgmb_ordering pgmb_ordering_of(pgmb_job *job, const pgmb_log_graph *graph);

/* Rearranges an order so that each subtree of its elimination tree comes in one piece. That changes
 * no clique, and puts variables that depend on each other close together. */
void pgmb_order_depth_first(pgmb_job *job, const pgmb_log_graph *graph, uint32_t *order);

/* Rewrites an order by annealing its contraction tree for about so many ticks. It is then depth
 * first. */
void pgmb_anneal_order(pgmb_job *job, const pgmb_log_graph *graph, double ticks,
                       pgmb_random *random, uint32_t *order);

#endif
