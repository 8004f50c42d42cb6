/* Choosing how to contract a model. A plan depends only on the scopes and cardinalities, and on the
 * request's seed and limit of work. */
#ifndef PGMB_INFER_PLAN_PLAN_H
#define PGMB_INFER_PLAN_PLAN_H

#include "infer/plan/tree.h"

enum {
    PGMB_MOST_SLICED = 32
};

/* The tree is contracted once for each slice: each joint state of the sliced variables. */
typedef struct pgmb_plan {
    pgmb_tree tree;
    pgmb_outlook outlook;   /* the last that a job's rival was, or would have been, told */
    double most_work_met;   /* by its search */
    uint32_t beside_centre; /* as in pgmb_fusions */
    uint32_t n_sliced;
    uint32_t sliced[PGMB_MOST_SLICED];
} pgmb_plan;

/* Searches for as long as `runs` contractions of the result would repay. The model has at least two
 * factors. Fails the job with PGMB_TOO_LARGE if it finds nothing within the request's work. The
 * tree is scratch memory of the job. */
pgmb_plan pgmb_plan_of(pgmb_job *job, const pgmb_model *model, double runs);

double pgmb_plan_n_slices(const pgmb_model *model, const pgmb_plan *plan);

/* The shapes of one slice. */
pgmb_shapes pgmb_plan_shapes(pgmb_job *job, const pgmb_model *model, const pgmb_plan *plan,
                             const uint32_t *ranks);

/* Slices the variable that saves most memory for the work that it adds. False if there is none. */
bool pgmb_plan_slice(pgmb_job *job, const pgmb_model *model, const pgmb_shapes *shapes,
                     pgmb_plan *plan);

/* Fails the job with PGMB_TOO_LARGE if the work is past the request's limit. */
void pgmb_plan_check_work(pgmb_job *job, double work, double entries);

#endif
