/* The plan of mini-bucket elimination (Dechter and Rish).
 *
 * A variable's bucket has the tables in which it is the first to be eliminated. Where together they
 * span more than `ibound` variables they are split into mini-buckets, and each eliminates its own
 * copy of the variable and sends the result on as a table. */
#ifndef PGMB_INFER_BOUNDS_BUCKETS_H
#define PGMB_INFER_BOUNDS_BUCKETS_H

#include "infer/bounds/graph.h"

/* A factor of the graph, or the message of a mini-bucket. */
typedef struct pgmb_bucket_table {
    pgmb_indices scope;
    const double *logs;
    bool is_factor;
    double *marginal;               /* of a message, in the relaxed model; else NULL */
    struct pgmb_bucket_table *next; /* in its bucket, and then in its mini-bucket */
} pgmb_bucket_table;

typedef struct pgmb_minibucket {
    uint32_t variable;
    pgmb_bucket_table *inputs;
    size_t n_inputs;
    pgmb_bucket_table message; /* its scope is in order of elimination */
    size_t n_entries;          /* of the message */

    /* For the passes to set. */
    double *output; /* the message's logs */
    double taken;   /* out of those, to bring their largest to 0 */
    double *shift;  /* per state of the variable */
    double weight;  /* of its power sum; 0 to maximise */
    double entropy; /* of the variable, given the others */
} pgmb_minibucket;

typedef struct pgmb_bucket {
    pgmb_minibucket *parts; /* one or more */
    size_t n_parts;
} pgmb_bucket;

typedef struct pgmb_buckets {
    const pgmb_log_graph *graph;
    const uint32_t *order;
    pgmb_bucket *of_variable;
    uint32_t ibound; /* the most variables in any mini-bucket */
    bool is_split;
    size_t n_splits;  /* mini-buckets beyond the first of each bucket */
    double work;      /* entries of all mini-buckets */
    double n_entries; /* of all messages */
} pgmb_buckets;

/* Plans for the request's i-bound; or if it has none, for the most entries in a mini-bucket at
 * which the work is about `work` at most, and the messages fit in memory at `entry_bytes` an entry.
 * Fails the job as too large if the plan is past the request's limits. */
pgmb_buckets pgmb_plan_buckets(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                               double work, size_t entry_bytes);

#endif
