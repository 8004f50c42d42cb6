/* Upper bounds on the maximum of a model with noisy-max chains, for a search to branch on.
 *
 * `is_out` has a flag for each state of each variable, which says that the search has excluded it.
 * Only the parents and children of the noisy-max factors may have any set. */
#ifndef PGMB_INFER_NOISY_BOUND_H
#define PGMB_INFER_NOISY_BOUND_H

#include "infer/core/job.h"

/* All of it is scratch memory of the job. */
typedef struct pgmb_noisy_bound {
    pgmb_job *job;
    pgmb_model relaxed;
    pgmb_evidence evidence;
    struct pgmb_noisy_family *families;
    uint32_t n_families;
    const size_t *offsets; /* of each variable's states */

    /* Of the relaxed model that was solved last. */
    double value; /* -inf if nothing is possible; the arrays then say nothing */
    double *max_marginals;
    uint32_t *assignment;
} pgmb_noisy_bound;

/* One side of a branch has only this state of the variable, and the other side all the rest. */
typedef struct pgmb_noisy_branch {
    uint32_t variable; /* PGMB_NONE if the bound is met */
    uint32_t state;
    bool is_taken_first;
} pgmb_noisy_branch;

pgmb_noisy_bound pgmb_noisy_bound_of(pgmb_job *job, const pgmb_model *model,
                                     pgmb_evidence evidence);

/* Bounds the states that are left. Returns the true log value of the bound's assignment. */
double pgmb_noisy_bound_solve(pgmb_noisy_bound *bound, const bool *is_out);

/* After that, if the value is finite: where the bound is loosest. */
pgmb_noisy_branch pgmb_noisy_bound_branch(const pgmb_noisy_bound *bound, const bool *is_out);

/* After both: replaces the value, the max-marginals and the assignment by those of a second bound,
 * in which a child pays for its causes. It is usually tighter. False, with no change, if it would
 * be the same. */
bool pgmb_noisy_bound_tighten(pgmb_noisy_bound *bound, const bool *is_out);

#endif
