/* The order in which mini-buckets eliminate a graph's variables. */
#ifndef PGMB_INFER_BOUNDS_ORDERING_H
#define PGMB_INFER_BOUNDS_ORDERING_H

#include "infer/bounds/graph.h"

typedef struct pgmb_ordering {
    const uint32_t *order;
    /* Of the entries of the largest clique, if no bucket is split; a guess if that is past 2^64. */
    double log2_largest;
} pgmb_ordering;

/* By minimum fill; or on a large graph by minimum degree, which bounds Z nearly as well and takes
 * about linear time at any width. The outline of a graph will do. */
pgmb_ordering pgmb_ordering_of(pgmb_job *job, const pgmb_log_graph *graph);

#endif
