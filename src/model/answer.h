/* What inference says about one model and one case. Engines fill it; result writers read it. */
#ifndef PGMB_MODEL_ANSWER_H
#define PGMB_MODEL_ANSWER_H

#include "pgmbatch.h"

#include <math.h>

enum {
    /* The tasks that give one table over the query, and those that give a clique tree. */
    PGMB_JOINT_TASKS = PGMB_TASK_JOINT | PGMB_TASK_MAXJOINT,
    PGMB_CLIQUE_TASKS = PGMB_TASK_CLIQUES | PGMB_TASK_MAXCLIQUES
};

/* In each of these, what was not computed is zeroed: `present` is false, or the pointer NULL. */
typedef struct pgmb_real {
    double value;
    bool present;
} pgmb_real;

typedef struct pgmb_reals {
    const double *values;
    size_t count;
} pgmb_reals;

typedef struct pgmb_indices {
    const uint32_t *values;
    size_t count;
} pgmb_indices;

/* Row i is values[offsets[i]] up to values[offsets[i + 1]]; offsets[0] is 0. */
typedef struct pgmb_real_rows {
    const double *values;
    const size_t *offsets;
    size_t n_rows;
} pgmb_real_rows;

typedef struct pgmb_index_rows {
    const uint32_t *values;
    const size_t *offsets;
    size_t n_rows;
} pgmb_index_rows;

/* A row per clique, but for the messages: a row of (from, to) each, in a valid order. */
typedef struct pgmb_clique_tree {
    pgmb_index_rows scopes;
    pgmb_index_rows factors;
    pgmb_real_rows log_potentials;
    pgmb_real_rows beliefs;
    pgmb_index_rows messages;
    pgmb_index_rows message_scopes; /* these two only where the user gave the skeleton */
    pgmb_real_rows message_tables;
} pgmb_clique_tree;

/* What an answer cost. Cases that were solved together share the times equally. */
typedef struct pgmb_effort {
    double plan_seconds;
    double solve_seconds;
    double work;         /* multiply-adds of one upward pass */
    double memory_bytes; /* planned for tables */
    uint32_t width;      /* variables in the largest clique, less one */
    uint32_t iterations; /* of an iterative engine */
    uint32_t ibound;     /* that mini-buckets used */
    pgmb_engine engine;  /* that gave the answer */
} pgmb_effort;

typedef struct pgmb_answer {
    pgmb_status status; /* the fields below `effort` are set only if OK or APPROXIMATE */
    pgmb_limit limit;
    const char *message; /* the cause of any other status, or a remark; may be NULL */
    pgmb_effort effort;

    pgmb_real log_z;
    pgmb_real_rows marginals; /* a row per variable of the query; without one, per variable */
    pgmb_indices map_assignment;
    pgmb_real map_log_value;
    pgmb_real_rows max_marginals;
    pgmb_real log_likelihood;
    pgmb_real_rows gradients; /* a row per factor */
    pgmb_clique_tree clique_tree;
    pgmb_clique_tree max_clique_tree;
    pgmb_reals joint;
    pgmb_reals max_joint;
    pgmb_indices mmap_assignment; /* a state per variable of the query */
    pgmb_real mmap_log_value;
    pgmb_index_rows samples;
    pgmb_index_rows top_assignments;
    pgmb_reals top_log_values;
    pgmb_real log_z_lower;
    pgmb_real log_z_upper;
    pgmb_real log_z_std_error;    /* of an estimate by sampling */
    pgmb_real marginal_std_error; /* the mean over the variables of their largest */
    pgmb_real map_log_upper;
    pgmb_real mmap_log_upper;
    pgmb_real_rows trace; /* seconds, value, lower and upper bound, at each improvement */
    pgmb_real converged;  /* belief propagation: 1 or 0 */
    pgmb_real truth;      /* the state that the case gave the target, whatever the status */
    pgmb_real prediction; /* its most probable state */
} pgmb_answer;

static inline pgmb_real pgmb_real_of(double value)
{
    return (pgmb_real){value, true};
}

static inline pgmb_real pgmb_real_unless_nan(double value)
{
    return isnan(value) ? (pgmb_real){0, false} : pgmb_real_of(value);
}

#endif
