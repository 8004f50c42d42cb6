/* Connected parts of a contraction tree, small enough to hold their variables in short bit sets. */
#ifndef PGMB_INFER_PLAN_REGION_H
#define PGMB_INFER_PLAN_REGION_H

#include "infer/plan/tree.h"

/* A tree cut into regions. The leaves of a region are factors, frozen subtrees and other regions.
 */
typedef struct pgmb_partition {
    pgmb_tree tree;
    const pgmb_shapes *shapes;
    bool *is_open;  /* per node: a step that belongs to its parent's region */
    bool *is_top;   /* per node: a step at the top of a region */
    uint32_t *bits; /* per variable: scratch */
} pgmb_partition;

/* Its steps come first, the top one at 0, and then its leaves. */
typedef struct pgmb_region {
    uint32_t n_steps;
    uint32_t n_nodes;
    uint32_t *nodes; /* in the whole tree */
    pgmb_step *steps;
    size_t n_words;    /* that are used */
    size_t pitch;      /* of the sets: whole vectors */
    uint64_t *weights; /* per word: log2 of its variables' cardinality, times 2^PGMB_WEIGHT_BITS */
    uint64_t *sets;    /* per node: its variables */
} pgmb_region;

enum {
    PGMB_WEIGHT_BITS = 11 /* which leaves a measure room for tables of 2^1000 entries */
};

/* Freezes the subtrees that cost less than `least_cost`, or that only absorb tables into others. */
pgmb_partition pgmb_partition_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                                 const pgmb_shapes *shapes, double least_cost);

pgmb_region pgmb_region_of(pgmb_job *job, const pgmb_partition *partition, uint32_t top);

#endif
