/* A plan made ready to run: the order of the operations, and where each table goes in memory. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_PROGRAM_H
#define PGMB_INFER_CONTRACT_PROGRAM_PROGRAM_H

#include "infer/plan/fusion.h"
#include "infer/plan/plan.h"

/* A node's adjoint is the derivative of the root's value by the node's table. */
typedef enum pgmb_goal {
    PGMB_GOAL_TOTAL,     /* the upward pass alone */
    PGMB_GOAL_ADJOINTS,  /* of the factors from `first_wanted` on */
    PGMB_GOAL_MARGINALS, /* the adjoint of one factor of each variable: its home */
    PGMB_GOAL_TRACE      /* assignments, chosen from the root down */
} pgmb_goal;

typedef struct pgmb_planned_model {
    const pgmb_model *model;
    pgmb_plan plan;
    pgmb_goal goal;
    uint32_t first_wanted;
} pgmb_planned_model;

static inline bool pgmb_needs_adjoints(pgmb_goal goal)
{
    return goal == PGMB_GOAL_ADJOINTS || goal == PGMB_GOAL_MARGINALS;
}

/* Plans the model, which has at least two factors, for one run. */
static inline pgmb_planned_model pgmb_plan_model(pgmb_job *job, const pgmb_model *model,
                                                 pgmb_goal goal)
{
    const double upward_share = 0.4; /* of the time of both passes */
    double runs = pgmb_needs_adjoints(goal) ? 1 : upward_share;
    return (pgmb_planned_model){model, pgmb_plan_of(job, model, runs), .goal = goal};
}

/* Going up computes a step's table, at place[0]. Going down computes the adjoints of its wanted
 * children, at their places, or traces it. Places count entries from a base, in both directions;
 * those of inner tables, from a base of their own. */
typedef struct pgmb_operation {
    uint32_t node;
    bool is_down;
    bool is_early;   /* goes down from the root to the centre alone, before either has gone up */
    uint8_t n_fused; /* in the first of the operations that run as one fusion: how many */
    ptrdiff_t place[2];
} pgmb_operation;

/* How many operations run together, from this one on. */
static inline size_t pgmb_operation_length(const pgmb_operation *operation)
{
    return operation->n_fused ? operation->n_fused : 1;
}

typedef struct pgmb_program {
    const pgmb_model *model;
    pgmb_plan plan;
    pgmb_goal goal;
    pgmb_shapes shapes;
    pgmb_fusions fusions;
    uint32_t centre; /* the top of that fusion, or PGMB_NONE */
    size_t n_slices;
    bool *wanted;    /* per node: whether its adjoint is computed */
    uint32_t *homes; /* per variable, for marginals */

    pgmb_operation *operations;
    size_t n_operations;
    size_t n_upward; /* the first operations, which end with the root's value */
    size_t entries_below;
    size_t entries_above;
    size_t inner_entries; /* for each thread */
    size_t most_fused;    /* steps in one fusion */
    size_t most_rounds;
} pgmb_program;

/* Recomputes or slices further until the tables fit the request's memory, or fails the job with
 * PGMB_TOO_LARGE. Notes the cost in the job's effort. The program is scratch memory of the job. */
pgmb_program pgmb_program_of(pgmb_job *job, const pgmb_planned_model *problem, size_t entry_bytes);

/* Gives the large steps' tables strides that suit the kernels and the fusions. */
void pgmb_program_assign_strides(pgmb_job *job, pgmb_program *program);

/* Fills in the operations. With a finite `segment_entries`, the upward pass keeps only the tops of
 * segments of about that size, and the downward pass recomputes each segment. */
void pgmb_program_schedule(pgmb_job *job, pgmb_program *program, double segment_entries);

#endif
